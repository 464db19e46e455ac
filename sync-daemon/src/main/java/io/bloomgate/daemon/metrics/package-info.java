/** The daemon's figures over time: meters for Prometheus, and the status page's own short memory. */
@NullMarked
package io.bloomgate.daemon.metrics;

import org.jspecify.annotations.NullMarked;
