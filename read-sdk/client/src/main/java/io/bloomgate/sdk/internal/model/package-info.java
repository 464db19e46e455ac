/** Plain data: keys and values in bytes, where they are kept, and a cache's settings. */
@NullMarked
package io.bloomgate.sdk.internal.model;

import org.jspecify.annotations.NullMarked;
