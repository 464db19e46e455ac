/** Rebuilds, which read a table's keys. */
@NullMarked
package io.bloomgate.daemon.scan;

import org.jspecify.annotations.NullMarked;
