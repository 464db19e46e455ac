package io.bloomgate.daemon.stream;

import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.inspect.Cascade;
import io.bloomgate.daemon.inspect.Table;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One filter's interest in the binlog.
 *
 * @param table null while the table is missing or unsupported; it is then watched only for a change that may mend it
 */
public record Watch(TableName name, @Nullable Table table, Changes changes) {
    List<Cascade> cascades() {
        return table == null ? List.of() : table.cascades();
    }

    /** Whether the table, or one that cascades into it, is among these. */
    boolean dependsOn(Predicate<TableName> tables) {
        return tables.test(name) || cascades().stream().map(Cascade::parent).anyMatch(tables);
    }
}
