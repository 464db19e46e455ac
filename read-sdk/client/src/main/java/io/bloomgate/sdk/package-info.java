/**
 * Reads through a cache in Redis that a Bloom filter guards. Start at {@link io.bloomgate.sdk.Bloomgate}. The packages
 * under {@code internal} are no part of the API, and may change in any release.
 */
@NullMarked
package io.bloomgate.sdk;

import org.jspecify.annotations.NullMarked;
