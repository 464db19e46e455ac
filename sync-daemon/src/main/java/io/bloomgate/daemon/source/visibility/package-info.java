/**
 * Finds out when a logged commit becomes visible to a {@code SELECT}, on the primary and on its replicas.
 *
 * <p>A commit is in the binlog a moment before it is visible, so a load just after an eviction can still read the old
 * row. Each change is therefore given a time by the {@code ChangeClock}, and this package computes the time before
 * which all changes are visible. The pollers query the servers. {@code PrimaryVisibility}, {@code CommitPositions} and
 * {@code ReplicaVisibility} draw the conclusions, and do no I/O.
 */
@NullMarked
package io.bloomgate.daemon.source.visibility;

import org.jspecify.annotations.NullMarked;
