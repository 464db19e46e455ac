/**
 * Reads the definitions of a filter's tables, foreign keys and joins from the server, and refuses what cannot be
 * followed.
 */
@NullMarked
package io.bloomgate.daemon.source.schema;

import org.jspecify.annotations.NullMarked;
