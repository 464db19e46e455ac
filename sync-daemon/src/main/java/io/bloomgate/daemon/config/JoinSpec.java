package io.bloomgate.daemon.config;

import com.google.common.base.Joiner;
import com.google.common.collect.Sets;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The last step of a path from a filter's rows to others that its values are made from: rows of {@code table} count
 * where {@code columns} equal {@code toColumns}.
 *
 * @param onward the path that ends at {@code to}; null if that is the filter's own table
 */
public record JoinSpec(
        TablePattern table,
        List<String> columns,
        TablePattern to,
        List<String> toColumns,
        @Nullable JoinSpec onward) {
    private static final int MAX_JOINS = 32;
    private static final int MAX_PATHS = 256;

    /**
     * Every path along the written joins, each after the one that it extends. A loader may take any of them, so the
     * order and the sides of the joins do not matter. {@code key} is the setting to name in a refusal.
     */
    public static List<JoinSpec> all(String key, List<String> written, List<TablePattern> own, DatabaseUrl url) {
        if (written.stream().map(String::strip).distinct().count() > MAX_JOINS) {
            throw new Refusal(key + " lists at most " + MAX_JOINS + " joins.");
        }
        Map<WrittenJoin, String> unused = new LinkedHashMap<>();
        written.forEach(text -> unused.put(WrittenJoin.parse(key, text.strip(), url), text.strip()));
        Paths paths = new Paths(key, List.copyOf(unused.keySet()), new LinkedHashSet<>(), new HashSet<>());
        own.forEach(table -> paths.extend(table, null, Set.of()));
        unused.keySet().removeAll(paths.used);
        if (!unused.isEmpty()) {
            String text = unused.values().iterator().next();
            throw new Refusal(key + ": nothing leads from " + Joiner.on(", ").join(own) + " to '" + text
                    + "'. Spell each table alike wherever it is named, and point arrows away from the filter's table.");
        }
        return List.copyOf(paths.found);
    }

    private record Paths(String key, List<WrittenJoin> joins, Set<JoinSpec> found, Set<WrittenJoin> used) {
        void extend(TablePattern end, @Nullable JoinSpec path, Set<WrittenJoin> taken) {
            for (WrittenJoin join : joins) {
                for (JoinSpec step : join.stepsFrom(end, path)) {
                    if (!taken.contains(join) && (join.mayReturn() || !step.comesThrough(step.table))) {
                        add(step);
                        used.add(join);
                        extend(step.table, step, Sets.union(taken, Set.of(join)));
                    }
                }
            }
        }

        private void add(JoinSpec path) {
            found.add(path);
            if (found.size() > MAX_PATHS) {
                throw new Refusal(
                        key + " can be followed along more than " + MAX_PATHS + " paths. Give the joins that form"
                                + " circles a direction, like this: comments.user_id->users.id");
            }
        }
    }

    private boolean comesThrough(TablePattern earlier) {
        return to.equals(earlier) || (onward != null && onward.comesThrough(earlier));
    }

    /** The whole path, from the filter's table. */
    @Override
    public String toString() {
        return IntStream.range(0, columns.size())
                .mapToObj(nth -> to + "." + toColumns.get(nth) + "->" + table + "." + columns.get(nth))
                .collect(Collectors.joining(" and ", onward == null ? "" : onward + ", then ", ""));
    }
}
