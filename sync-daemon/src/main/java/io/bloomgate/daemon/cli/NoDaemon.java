package io.bloomgate.daemon.cli;

import com.google.common.net.HostAndPort;
import io.bloomgate.daemon.config.Refusal;

/** Nothing listens where the configuration says that the daemon does. */
final class NoDaemon extends Refusal {
    private static final long serialVersionUID = 1L;

    NoDaemon(HostAndPort address) {
        super("No daemon answers at " + address + ", and this command needs one. Start one with: bloomgate run"
                + " --config FILE");
    }
}
