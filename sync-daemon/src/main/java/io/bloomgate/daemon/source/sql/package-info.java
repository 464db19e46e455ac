/** Classifies the statements in the binlog by what they may have done to tables. This package does no I/O. */
@NullMarked
package io.bloomgate.daemon.source.sql;

import org.jspecify.annotations.NullMarked;
