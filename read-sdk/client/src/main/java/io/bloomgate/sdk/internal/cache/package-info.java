/** The caches that users hold. This layer knows their types, runs their code, and blocks their threads. */
@NullMarked
package io.bloomgate.sdk.internal.cache;

import org.jspecify.annotations.NullMarked;
