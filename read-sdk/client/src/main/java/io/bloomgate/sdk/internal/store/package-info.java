/** One cache's entries and leases in Redis, and the calls of the Lua scripts that read and write them. */
@NullMarked
package io.bloomgate.sdk.internal.store;

import org.jspecify.annotations.NullMarked;
