/** Finds the keys that a changed row reaches in other tables, through joins and cascading foreign keys. */
@NullMarked
package io.bloomgate.daemon.source.dependents;

import org.jspecify.annotations.NullMarked;
