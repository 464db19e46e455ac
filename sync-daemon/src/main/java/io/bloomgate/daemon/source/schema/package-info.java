/**
 * Inspects a filter's tables: reads their columns, foreign keys and joins from the server, and refuses those whose
 * changes the daemon could not follow. {@code FilterInspector} is the entry point, and {@code FilterSchema} the result.
 */
@NullMarked
package io.bloomgate.daemon.source.schema;

import org.jspecify.annotations.NullMarked;
