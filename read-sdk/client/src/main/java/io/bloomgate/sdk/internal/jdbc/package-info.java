/** Sees the commits of an application's JDBC connections, and decides when its threads wait for their announcement. */
@NullMarked
package io.bloomgate.sdk.internal.jdbc;

import org.jspecify.annotations.NullMarked;
