/** What the readers have reported of their calls. It does no I/O. */
@NullMarked
package io.bloomgate.daemon.readers;

import org.jspecify.annotations.NullMarked;
