/** Decodes binlog events as they arrive, in memory that does not grow with an event's size. */
@NullMarked
package io.bloomgate.daemon.source.binlog;

import org.jspecify.annotations.NullMarked;
