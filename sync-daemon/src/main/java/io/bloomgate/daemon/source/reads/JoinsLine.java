package io.bloomgate.daemon.source.reads;

import io.bloomgate.daemon.config.DatabaseUrl;
import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.config.JoinSpec;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.config.TablePattern;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A filter, and its {@code joins} as the settings would have them. */
public record JoinsLine(FilterSpec filter, List<String> joins, DatabaseUrl url) {
    /** Matches text that can be pasted. A properties file would read other characters as escapes or variables. */
    public static final String PLAIN = "[^\\\\$\\p{Cntrl}]{1,8000}";

    /** Writes a filter's paths back as joins. */
    public static JoinsLine of(FilterSpec filter, DatabaseUrl url) {
        List<JoinSpec> steps = filter.joins().stream()
                .map(path -> new JoinSpec(path.table(), path.columns(), path.to(), path.toColumns(), null))
                .distinct()
                .toList();
        JoinsLine line = new JoinsLine(filter, new ArrayList<>(), url);
        for (JoinSpec step : steps) {
            int back = steps.indexOf(new JoinSpec(step.to(), step.toColumns(), step.table(), step.columns(), null));
            // An arrow is the only way back to a table, and "=" would let a circle be followed both ways.
            boolean returns = filter.tables().contains(step.table())
                    || steps.stream()
                            .limit(steps.indexOf(step))
                            .anyMatch(other -> other.table().equals(step.table()));
            if (back < 0 || back >= steps.indexOf(step)) {
                line.joins.add(line.written(step, back < 0 && returns));
            }
        }
        return line;
    }

    /** Empty if the daemon would refuse the line, or if it would lose one of the filter's paths. */
    Optional<JoinsLine> with(JoinSpec step) {
        boolean returns = filter.allTables().anyMatch(step.table()::equals);
        List<String> more =
                Stream.concat(joins.stream(), Stream.of(written(step, returns))).toList();
        List<JoinSpec> paths;
        try {
            paths = JoinSpec.all(filter.setting("joins"), more, filter.tables(), url);
        } catch (Refusal refused) {
            return Optional.empty();
        }
        FilterSpec extended = filter.withPaths(paths);
        return paths.containsAll(filter.joins()) ? Optional.of(new JoinsLine(extended, more, url)) : Optional.empty();
    }

    String text() {
        return filter.setting("joins") + "=" + String.join(", ", joins);
    }

    /** A table must be spelled alike wherever a filter names it. */
    public static TablePattern spelled(TableName table, FilterSpec filter, boolean ignoreCase) {
        return filter.allTables()
                .filter(pattern -> pattern.matches(table, ignoreCase))
                .findFirst()
                .orElse(exactly(table));
    }

    static TablePattern exactly(TableName table) {
        return new TablePattern(
                new TablePattern.Name(table.schema(), false), new TablePattern.Name(table.table(), false));
    }

    /** The last step of a path, as one entry of {@code joins}. */
    public String written(JoinSpec step, boolean asArrow) {
        return IntStream.range(0, step.columns().size())
                .mapToObj(nth -> {
                    String from =
                            written(step.to()) + "." + quoted(step.toColumns().get(nth));
                    String to =
                            written(step.table()) + "." + quoted(step.columns().get(nth));
                    if (asArrow) {
                        return from + "->" + to;
                    }
                    // A self-join's first path is from left to right.
                    return step.table().equals(step.to()) ? from + "=" + to : to + "=" + from;
                })
                .collect(Collectors.joining(" and "));
    }

    String written(TablePattern table) {
        boolean isDefault = table.schema().equals(new TablePattern.Name(url.schema(), false));
        return (isDefault ? "" : written(table.schema()) + ".") + written(table.table());
    }

    private static String written(TablePattern.Name name) {
        return name.wild() ? name.text() : quoted(name.text());
    }

    static String quoted(String name) {
        return name.matches("\\w+") ? name : TableName.quote(name);
    }
}
