/** Redis and the daemon in memory, for {@code InMemoryBloomgate}. */
@NullMarked
package io.bloomgate.sdk.internal.memory;

import org.jspecify.annotations.NullMarked;
