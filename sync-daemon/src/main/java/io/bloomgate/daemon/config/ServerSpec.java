package io.bloomgate.daemon.config;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Splitter;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One primary that the settings name, and the replicas of it that loaders read. */
public record ServerSpec(DatabaseUrl url, List<DatabaseUrl> replicas) {
    private static final String SERVERS = "bloomgate.servers";
    private static final String REPLICAS = "bloomgate.replicas";
    private static final Pattern ADDRESS = Pattern.compile("([\\w.-]+|\\[[\\p{XDigit}:.]+])(?::(\\d{1,5}))?");
    private static final String DEFAULT_PORT = "3306";
    private static final int MAX_PORT = 65_535;
    private static final int MAX_LISTED = 32;

    /** The JDBC URL's server first, and then those of {@code bloomgate.servers}. */
    public static List<ServerSpec> all(Settings settings, DatabaseUrl first) {
        Map<String, ServerSpec> servers = new LinkedHashMap<>();
        servers.put(first.address(), new ServerSpec(first, new ArrayList<>()));
        for (String written : limited(SERVERS, settings.servers())) {
            DatabaseUrl url = parse(SERVERS, written, first);
            if (servers.put(url.address(), new ServerSpec(url, new ArrayList<>())) != null) {
                throw new Refusal(SERVERS + " lists " + url.address() + " twice, or the JDBC URL has it already.");
            }
        }
        Set<String> replicas = new HashSet<>();
        for (String written : limited(REPLICAS, settings.replicas())) {
            List<String> parts = Splitter.onPattern("\\s+of\\s+").limit(2).splitToList(written);
            DatabaseUrl url = parse(REPLICAS, parts.get(0), first);
            String source = parts.size() == 1
                    ? first.address()
                    : parse(REPLICAS, parts.get(1), first).address();
            ServerSpec primary = servers.get(source);
            if (primary == null) {
                throw new Refusal(REPLICAS + " has a replica of " + source + ", which is none of the primaries: "
                        + String.join(", ", servers.keySet()));
            }
            if (!replicas.add(url.address())) {
                throw new Refusal(REPLICAS + " lists " + url.address() + " twice.");
            }
            primary.replicas.add(url);
        }
        return servers.values().stream()
                .map(server -> new ServerSpec(server.url, List.copyOf(server.replicas)))
                .toList();
    }

    private static List<String> limited(String setting, Optional<List<String>> written) {
        List<String> all = written.orElse(List.of());
        if (all.size() > MAX_LISTED) {
            throw new Refusal(setting + " lists at most " + MAX_LISTED + " servers.");
        }
        return all;
    }

    private static DatabaseUrl parse(String setting, String written, DatabaseUrl first) {
        Matcher parts = ADDRESS.matcher(written.strip());
        int port = parts.matches() ? Integer.parseInt(requireNonNullElse(parts.group(2), DEFAULT_PORT)) : 0;
        if (port < 1 || port > MAX_PORT) {
            // The message does not repeat it, since a URL that was pasted here may hold a password.
            throw new Refusal(setting + " has an entry that is not a host and a port. Write the list like this, with no"
                    + " quotes and no URL: db2:3306, db3:3306");
        }
        return first.at(parts.group(1), port);
    }
}
