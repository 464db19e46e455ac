package io.bloomgate.daemon.source.inspect;

import io.bloomgate.daemon.config.TableName;
import java.util.List;
import java.util.Map;

/**
 * The other tables that a filter's values are made from. Their names are {@linkplain Server#fold folded}.
 *
 * @param tables they have no key
 */
public record Joins(List<Join> all, Map<TableName, Table> tables) {
    public static final Joins NONE = new Joins(List.of(), Map.of());

    public List<Join> from(TableName table) {
        return all.stream().filter(join -> join.from().containsKey(table)).toList();
    }

    public int lookUps() {
        return all.stream().mapToInt(Join::lookUps).max().orElse(0);
    }
}
