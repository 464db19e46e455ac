/** The HTTP endpoints. */
@NullMarked
package io.bloomgate.daemon.admin;

import org.jspecify.annotations.NullMarked;
