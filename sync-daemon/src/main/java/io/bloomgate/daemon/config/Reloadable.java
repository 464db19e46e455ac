package io.bloomgate.daemon.config;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * The settings that a reload takes up.
 *
 * @param filters sorted by name
 * @param servers the primaries, of which only the replicas can change
 */
public record Reloadable(List<ConfiguredFilter> filters, List<ServerSpec> servers) {
    /** Only a restart changes the key prefix and the URL, so these are given apart from the settings. */
    public static Reloadable of(Settings settings, String keyPrefix, DatabaseUrl url) {
        List<ConfiguredFilter> filters = new ArrayList<>();
        new TreeMap<>(settings.filters())
                .forEach((name, own) ->
                        filters.add(new ConfiguredFilter(FilterSpec.of(keyPrefix, name, own, url), own)));
        return new Reloadable(List.copyOf(filters), ServerSpec.all(settings, url));
    }

    /** These settings for a daemon that follows those primaries, and no others until it is restarted. */
    public Reloadable onServersOf(Reloadable running) {
        return new Reloadable(
                filters,
                running.servers.stream()
                        .map(primary -> servers.stream()
                                .filter(server -> server.url()
                                        .address()
                                        .equals(primary.url().address()))
                                .findFirst()
                                .orElse(primary))
                        .toList());
    }

    public List<FilterSpec> specs() {
        return filters.stream().map(ConfiguredFilter::spec).toList();
    }

    public Optional<ConfiguredFilter> filter(String name) {
        return filters.stream().filter(filter -> filter.name().equals(name)).findFirst();
    }

    /** The filters that the others lack, or have with other settings. */
    public List<ConfiguredFilter> filtersNotIn(Reloadable others) {
        return filters.stream()
                .filter(own -> others.filter(own.name()).filter(own::isSameAs).isEmpty())
                .toList();
    }

    /** Each replica, as {@code bloomgate.replicas} would name it in full. */
    public Set<String> replicas() {
        return servers.stream()
                .flatMap(server -> server.replicas().stream()
                        .map(replica -> replica.address()
                                + (servers.size() == 1
                                        ? ""
                                        : " of " + server.url().address())))
                .collect(Collectors.toCollection(TreeSet::new));
    }

    /** One line for each filter and replica that has been added, changed or removed. */
    public List<String> changesSince(Reloadable old) {
        List<String> lines = new ArrayList<>();
        for (ConfiguredFilter filter : filtersNotIn(old)) {
            lines.add("filter " + filter.name() + ": "
                    + old.filter(filter.name())
                            .map(was -> describe(was, filter))
                            .orElse("added"));
        }
        old.filters.stream()
                .filter(was -> filter(was.name()).isEmpty())
                .forEach(was -> lines.add("filter " + was.name()
                        + ": removed; to delete its keys from Redis, run: bloomgate purge " + was.name()));
        Sets.difference(replicas(), old.replicas()).forEach(replica -> lines.add("replica " + replica + ": added"));
        Sets.difference(old.replicas(), replicas()).forEach(replica -> lines.add("replica " + replica + ": removed"));
        return lines;
    }

    private static String describe(ConfiguredFilter was, ConfiguredFilter is) {
        String cost = "its entries stay";
        if (!was.spec().definitionOfKeys().equals(is.spec().definitionOfKeys())) {
            cost = "its entries are cleared, and it is built anew";
        } else if (!was.spec().definition().equals(is.spec().definition())) {
            cost = "its entries are cleared, and its keys stay";
        }
        Set<String> changed =
                Maps.difference(was.values(), is.values()).entriesDiffering().keySet();
        return "changed " + String.join(", ", new TreeSet<>(changed)) + "; " + cost;
    }

    /** What daemons must agree on, by the setting's key. No value is secret. */
    public Map<String, String> toCompare(Settings fixed) {
        Map<String, String> values = new TreeMap<>(Map.of(
                "bloomgate.replicas", replicas().toString(),
                "bloomgate.servers",
                        servers.stream()
                                .skip(1)
                                .map(server -> server.url().address())
                                .toList()
                                .toString(),
                "bloomgate.unrelated-tables",
                        TablePattern.unrelated(fixed, servers.get(0).url()).toString(),
                "bloomgate.settle-window", fixed.settleWindow().toString(),
                "bloomgate.primary-replicates", String.valueOf(fixed.primaryReplicates()),
                "bloomgate.rebuild-cron", new Schedule(fixed.rebuildCron()).quartz(),
                "bloomgate.rebuild-rows-per-second",
                        fixed.rebuildRowsPerSecond().toString(),
                "bloomgate.rebuild-busy-threads", String.valueOf(fixed.rebuildBusyThreads())));
        filters.forEach(
                filter -> values.put("bloomgate.filters." + filter.name(), new TreeMap<>(filter.values()).toString()));
        return values;
    }
}
