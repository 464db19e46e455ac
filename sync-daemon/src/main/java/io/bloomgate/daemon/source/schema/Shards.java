package io.bloomgate.daemon.source.schema;

import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.config.TablePattern;
import io.bloomgate.daemon.source.server.Database;
import io.bloomgate.format.KeyEncoding;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A filter's tables on every server, in the order of the settings. */
public record Shards(List<Shard> all) {
    /** The filter's tables on one server, which may have none. */
    public record Shard(Database database, FilterSchema inspection) {}

    private Stream<FilterSchema> withTables() {
        return all.stream()
                .map(Shard::inspection)
                .filter(inspection -> !inspection.tables().isEmpty());
    }

    public long tables() {
        return withTables().mapToLong(inspection -> inspection.tables().size()).sum();
    }

    public KeyEncoding encoding() {
        return withTables().findFirst().orElseThrow().encoding();
    }

    /** Returns an error message if the servers would compare keys differently. */
    public Optional<String> keyMismatch() {
        if (withTables().map(FilterSchema::encoding).distinct().count() <= 1) {
            return Optional.empty();
        }
        return Optional.of(all.stream()
                .filter(shard -> !shard.inspection().tables().isEmpty())
                .map(shard -> shard.inspection().tables().get(0).describeKey() + " at "
                        + shard.database().url().address())
                .collect(Collectors.joining(
                        "; ",
                        "The servers of a filter must compare keys alike, but ",
                        ". Give the columns one type and collation.")));
    }

    /** Refuses the mistakes that no single server's inspection can show. */
    public void check(FilterSpec spec) {
        Map<String, String> addresses = new HashMap<>();
        for (Shard shard : all) {
            String address = shard.database().url().address();
            String twin = addresses.put(shard.inspection().server().identity(), address);
            if (twin != null) {
                throw new Refusal(twin + " and " + address + " are one server. Check bloomgate.servers.");
            }
        }
        for (TablePattern pattern : all.get(0).inspection().unmatched()) {
            if (all.stream().allMatch(shard -> shard.inspection().unmatched().contains(pattern))) {
                throw new Refusal("No server has a table that matches " + pattern + ". Check "
                        + spec.setting(spec.tables().contains(pattern) ? "table" : "joins") + ".");
            }
        }
        if (tables() == 0) {
            throw FilterInspector.noTable(
                    spec,
                    all.stream().allMatch(shard -> shard.inspection().keyless().isEmpty()));
        }
        keyMismatch().ifPresent(reason -> {
            throw new Refusal(reason);
        });
    }
}
