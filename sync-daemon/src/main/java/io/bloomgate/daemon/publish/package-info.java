/** Keeps Redis a copy of the daemon's memory, and answers fences. */
@NullMarked
package io.bloomgate.daemon.publish;

import org.jspecify.annotations.NullMarked;
