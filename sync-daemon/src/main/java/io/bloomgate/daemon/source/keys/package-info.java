/** Turns a key column's stored bytes into one value for all keys that the server calls equal, under any collation. */
@NullMarked
package io.bloomgate.daemon.source.keys;

import org.jspecify.annotations.NullMarked;
