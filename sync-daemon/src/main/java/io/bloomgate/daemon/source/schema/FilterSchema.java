package io.bloomgate.daemon.source.schema;

import com.google.common.collect.ImmutableMap;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.config.TablePattern;
import io.bloomgate.daemon.source.server.ServerInfo;
import io.bloomgate.format.KeyEncoding;
import io.bloomgate.format.KeyHash;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The result of an inspection: all tables of a filter, as one server defined them at that time. Table names are
 * {@linkplain ServerInfo#fold folded}.
 *
 * @param keyless the tables that match a pattern but lack the key's columns, and are therefore ignored
 * @param unmatched the names and patterns for which this server, one of several, has no table
 * @param whyNoKey why a filter with {@code gate=false} cannot use the key that its settings name; null if it can
 */
public record FilterSchema(
        ServerInfo server,
        ImmutableMap<TableName, TableSchema> byName,
        Set<TableName> keyless,
        JoinedTables joins,
        ForeignKeyGraph foreignKeys,
        KeyEncoding encoding,
        Set<TablePattern> unmatched,
        @Nullable String whyNoKey) {
    public KeyHash hash(TableSchema table, byte[] stored) {
        return encoding.hash(table.key().columnValue(stored));
    }

    public List<TableSchema> tables() {
        return byName.values().asList();
    }

    public Optional<TableSchema> table(TableName name) {
        return Optional.ofNullable(byName.get(name));
    }

    /** Finds one of the filter's own tables, or a joined one. */
    public Optional<TableSchema> anyTable(TableName name) {
        return table(name).or(() -> Optional.ofNullable(joins.tables().get(name)));
    }
}
