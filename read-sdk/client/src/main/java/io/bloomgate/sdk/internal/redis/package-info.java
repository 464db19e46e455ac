/** Connections to one Redis, Sentinel or a Cluster, through Lettuce. It knows nothing of caches. */
@NullMarked
package io.bloomgate.sdk.internal.redis;

import org.jspecify.annotations.NullMarked;
