/** Connections to a database server, and the checks that it is the expected one: a primary that logs whole rows. */
@NullMarked
package io.bloomgate.daemon.source.server;

import org.jspecify.annotations.NullMarked;
