/** The daemon's life: wait for the database, lead or stand by, and keep each filter. */
@NullMarked
package io.bloomgate.daemon;

import org.jspecify.annotations.NullMarked;
