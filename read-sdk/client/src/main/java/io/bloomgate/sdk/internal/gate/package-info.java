/** Decides whether a cached value or an "absent" is current enough for a call, and waits for fences to find out. */
@NullMarked
package io.bloomgate.sdk.internal.gate;

import org.jspecify.annotations.NullMarked;
