/** Decides what each binlog event means for each filter. It never asks the database, so a test can drive it. */
@NullMarked
package io.bloomgate.daemon.source.dispatch;

import org.jspecify.annotations.NullMarked;
