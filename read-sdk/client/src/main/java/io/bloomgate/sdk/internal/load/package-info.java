/** Loads a key once for all its callers, under the process's load limit, from the primary or a replica. */
@NullMarked
package io.bloomgate.sdk.internal.load;

import org.jspecify.annotations.NullMarked;
