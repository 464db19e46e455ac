package io.bloomgate.daemon.config;

import com.google.common.base.CharMatcher;
import com.google.common.net.HostAndPort;
import com.google.common.net.InetAddresses;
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
                    host(config),
                    config.getOptionalValue("quarkus.http.port", Integer.class).orElse(DEFAULT_PORT));
        } catch (IllegalArgumentException e) {
            throw new Refusal("quarkus.http.host and quarkus.http.port are not an address: " + e.getMessage());
        }
    }

    /** True for {@code localhost} and loopback addresses. No name is resolved: its owner could point it anywhere. */
    public static boolean isLoopback(String host) {
        String address = CharMatcher.anyOf("[]").trimFrom(host);
        return host.equalsIgnoreCase("localhost")
                || (InetAddresses.isInetAddress(address)
                        && InetAddresses.forString(address).isLoopbackAddress());
    }

    /** Whether other machines may reach the status and the commands. */
    public static boolean isExposed(Config config) {
        return !isLoopback(host(config));
    }

    /** Refuses an address that other machines can reach, unless an admin token is set. */
    public static void checkLocked(Config config, Settings settings) {
        if (isExposed(config) && settings.adminToken().isEmpty()) {
            throw new Refusal("quarkus.http.host=" + host(config) + " would let other machines run commands. Either set"
                    + " bloomgate.admin-token, or leave the host at 127.0.0.1 and expose only health and metrics with"
                    + " bloomgate.monitoring-address=0.0.0.0:8481.");
        }
    }

    /** Reads {@code bloomgate.monitoring-address}. */
    public static HostAndPort parseMonitoring(String text) {
        Refusal malformed = new Refusal("bloomgate.monitoring-address must be a host and a port, like 0.0.0.0:8481.");
        try {
            HostAndPort parsed = HostAndPort.fromString(text);
            if (parsed.getHost().isEmpty() || parsed.getPortOrDefault(0) == 0) {
                throw malformed;
            }
            return parsed;
        } catch (IllegalArgumentException e) {
            throw malformed;
        }
    }

    private static String host(Config config) {
        return config.getOptionalValue("quarkus.http.host", String.class).orElse(LOOPBACK);
    }

    /** The address at which a command on the same machine reaches the daemon. */
    public HostAndPort forClients() {
        return WILDCARDS.contains(address.getHost()) ? HostAndPort.fromParts(LOOPBACK, address.getPort()) : address;
    }

    /**
     * Refuses a port that is taken. Quarkus would notice only after its start, and advise killing the other process.
     */
    public void checkFree() {
        try (ServerSocket trial = new ServerSocket()) {
            trial.bind(new InetSocketAddress(address.getHost(), address.getPort()));
        } catch (IOException e) {
            throw new Refusal("Cannot listen on " + address + " (" + e.getMessage()
                    + "). If no daemon runs there already, change quarkus.http.port or quarkus.http.host.");
        }
    }
}
