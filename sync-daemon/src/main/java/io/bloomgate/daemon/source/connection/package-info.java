/** Keeps one stream to each server, with the background work that answers the dispatcher's questions. */
@NullMarked
package io.bloomgate.daemon.source.connection;

import org.jspecify.annotations.NullMarked;
