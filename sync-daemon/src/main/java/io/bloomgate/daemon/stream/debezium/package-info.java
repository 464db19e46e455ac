/** The only package that knows Debezium's types. */
@NullMarked
package io.bloomgate.daemon.stream.debezium;

import org.jspecify.annotations.NullMarked;
