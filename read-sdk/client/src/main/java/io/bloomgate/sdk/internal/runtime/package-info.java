/** Threads, timers and counters. */
@NullMarked
package io.bloomgate.sdk.internal.runtime;

import org.jspecify.annotations.NullMarked;
