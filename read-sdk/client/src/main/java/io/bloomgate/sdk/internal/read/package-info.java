/** One cache's read path, in bytes, and the wiring of its parts. Neither it nor they block or start a thread. */
@NullMarked
package io.bloomgate.sdk.internal.read;

import org.jspecify.annotations.NullMarked;
