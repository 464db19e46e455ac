/** The commands of {@code ops/bloomgate}. */
@NullMarked
package io.bloomgate.daemon.cli;

import org.jspecify.annotations.NullMarked;
