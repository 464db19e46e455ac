/** Reads key columns, and maps all keys that the server considers equal to one value, under any collation. */
@NullMarked
package io.bloomgate.daemon.source.keys;

import org.jspecify.annotations.NullMarked;
