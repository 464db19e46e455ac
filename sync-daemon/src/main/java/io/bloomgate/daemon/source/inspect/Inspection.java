package io.bloomgate.daemon.source.inspect;

import com.google.common.collect.ImmutableMap;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.config.TablePattern;
import io.bloomgate.format.KeyEncoding;
import io.bloomgate.format.KeyHash;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * All tables of a filter, as one server defined them when they were inspected. Their names are {@linkplain Server#fold
 * folded} here.
 *
 * @param keyless the tables that a pattern matches but that lack the column, and so hold no key
 * @param unmatched the settings' names and patterns for which this server, one of several, has no table
 * @param whyNoKey why a filter with no gate does without the key that its settings name, if it does
 */
public record Inspection(
        Server server,
        ImmutableMap<TableName, Table> byName,
        Set<TableName> keyless,
        Joins joins,
        ForeignKeys foreignKeys,
        KeyEncoding encoding,
        Set<TablePattern> unmatched,
        @Nullable String whyNoKey) {
    public KeyHash hash(Table table, byte[] stored) {
        return encoding.hash(table.key().columnValue(stored));
    }

    public List<Table> tables() {
        return byName.values().asList();
    }

    public Optional<Table> table(TableName name) {
        return Optional.ofNullable(byName.get(name));
    }

    /** One of its own tables, or a joined one. */
    public Optional<Table> anyTable(TableName name) {
        return table(name).or(() -> Optional.ofNullable(joins.tables().get(name)));
    }
}
