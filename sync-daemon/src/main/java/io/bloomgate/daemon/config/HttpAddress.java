package io.bloomgate.daemon.config;

import com.google.common.net.HostAndPort;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.util.Set;
import org.eclipse.microprofile.config.Config;

/** Where the daemon listens. */
public final class HttpAddress {
    private static final String LOOPBACK = "127.0.0.1";
    private static final int DEFAULT_PORT = 8480;
    private static final Set<String> WILDCARDS = Set.of("0.0.0.0", "::");

    private final HostAndPort address;

    public HttpAddress(Config config) {
        try {
            address = HostAndPort.fromParts(
                    config.getOptionalValue("quarkus.http.host", String.class).orElse(LOOPBACK),
                    config.getOptionalValue("quarkus.http.port", Integer.class).orElse(DEFAULT_PORT));
        } catch (IllegalArgumentException e) {
            throw new Refusal("quarkus.http.host and quarkus.http.port are not an address: " + e.getMessage());
        }
    }

    /** Where a command on the same machine finds it. */
    public HostAndPort forClients() {
        return WILDCARDS.contains(address.getHost()) ? HostAndPort.fromParts(LOOPBACK, address.getPort()) : address;
    }

    /** Quarkus finds out only once it has started, and then advises killing whatever has the port. */
    public void checkFree() {
        try (ServerSocket trial = new ServerSocket()) {
            trial.bind(new InetSocketAddress(address.getHost(), address.getPort()));
        } catch (IOException e) {
            throw new Refusal("Cannot listen on " + address + " (" + e.getMessage()
                    + "). If no daemon runs there already, change quarkus.http.port or quarkus.http.host.");
        }
    }
}
