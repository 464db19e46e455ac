/** Caches that never call an existing row absent. Start at {@link io.bloomgate.sdk.Bloomgate}. */
@NullMarked
package io.bloomgate.sdk;

import org.jspecify.annotations.NullMarked;
