/** What the daemon and the SDK agree on: keys, hashing, and the Redis layout with its scripts. Not a public API. */
@NullMarked
package io.bloomgate.format;

import org.jspecify.annotations.NullMarked;
