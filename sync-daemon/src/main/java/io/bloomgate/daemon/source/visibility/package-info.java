/**
 * Finds out when a logged commit can be seen by a {@code SELECT}, on the primary and on its replicas. The pollers ask
 * the servers; the other classes decide, and do no I/O.
 */
@NullMarked
package io.bloomgate.daemon.source.visibility;

import org.jspecify.annotations.NullMarked;
