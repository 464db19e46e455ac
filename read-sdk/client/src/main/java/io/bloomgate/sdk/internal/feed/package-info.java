/** What a process exchanges with one filter's daemon, and the copies of its bits and values that this keeps current. */
@NullMarked
package io.bloomgate.sdk.internal.feed;

import org.jspecify.annotations.NullMarked;
