/** Tells what a statement in the binlog may have done to tables. It does no I/O. */
@NullMarked
package io.bloomgate.daemon.source.sql;

import org.jspecify.annotations.NullMarked;
