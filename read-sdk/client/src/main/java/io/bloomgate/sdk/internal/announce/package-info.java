/**
 * Makes a write that one process has announced show in all others.
 *
 * <p>An announcement raises one number in Redis, the <em>mark</em>. A read must show the writes up to the present mark,
 * and could ask Redis for that each time. A reader with a {@code ReadLease} need not: it takes the last mark that it
 * has heard of for the present one. In return, the {@code Announcer} waits until each such reader has confirmed the new
 * mark to the daemon, or its lease has lapsed.
 */
@NullMarked
package io.bloomgate.sdk.internal.announce;

import org.jspecify.annotations.NullMarked;
