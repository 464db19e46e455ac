/** The commands of {@code bloomgate}. */
@NullMarked
package io.bloomgate.daemon.cli;

import org.jspecify.annotations.NullMarked;
