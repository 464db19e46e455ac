/** Notices a cache that is set up wrongly: its filter lacks real rows, or its loader reads a lagging replica. */
@NullMarked
package io.bloomgate.sdk.internal.selfcheck;

import org.jspecify.annotations.NullMarked;
