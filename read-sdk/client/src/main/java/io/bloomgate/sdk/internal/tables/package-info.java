/**
 * Makes a value follow the tables that its load read.
 *
 * <p>A watched connection notes each statement in the {@code LoadReads} of the load that runs it. After the load, the
 * cache's {@code TableFollower} has the daemon's {@code Readings} of their shapes, leaves out the reads that its filter
 * evicts by key, and stores the rest with the entry. A hit compares those with {@code TableChanges}, this process's
 * copy of when each table last changed.
 */
@NullMarked
package io.bloomgate.sdk.internal.tables;

import org.jspecify.annotations.NullMarked;
