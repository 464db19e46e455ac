package io.bloomgate.daemon.source.schema;

import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.source.keys.TableKey;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * The definition of one of a filter's own or joined tables.
 *
 * @param width how many columns its row events have, including hidden ones
 * @param ignored the indexes of the columns whose changes evict nothing
 */
public record TableSchema(TableName name, List<Column> columns, int width, TableKey key, List<Integer> ignored) {
    public Optional<Column> column(String name) {
        return Column.named(columns, name);
    }

    /** Returns true if the key has a generated column, so that a change to any column may change the key. */
    public boolean isKeyGenerated() {
        return key.names().stream().anyMatch(name -> column(name).orElseThrow().isGenerated());
    }

    String describeKey() {
        return key.names().stream()
                .map(each -> column(each).orElseThrow().describedIn(name))
                .collect(Collectors.joining(" and "));
    }
}
