/** The configuration file and its checks. */
@NullMarked
package io.bloomgate.daemon.config;

import org.jspecify.annotations.NullMarked;
