package io.bloomgate.daemon.source.schema;

import static com.google.common.collect.ImmutableMap.toImmutableMap;

import com.google.common.collect.Iterables;
import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.config.TablePattern;
import io.bloomgate.daemon.source.keys.KeyColumn;
import io.bloomgate.daemon.source.keys.TableKey;
import io.bloomgate.daemon.source.keys.UnusableKeyException;
import io.bloomgate.daemon.source.server.LoggedSchemas;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import io.bloomgate.daemon.source.server.ServerInfo;
import io.bloomgate.daemon.source.server.SessionSettings;
import io.bloomgate.format.KeyEncoding;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Inspects one filter on one server: its tables and key, the tables that it joins, and the foreign keys that cascade
 * into any of them.
 */
public final class FilterInspector {
    private final PrimaryConnection primary;
    private final FilterSpec spec;
    private final LoggedSchemas logged;
    private final Catalogue catalogue;
    private final List<KeyTypes> keyTypes;
    private final List<TableSchema> tables = new ArrayList<>();
    private final Set<TableName> keyless = new HashSet<>();
    private final @Nullable String whyNoKey;

    private FilterInspector(PrimaryConnection primary, FilterSpec spec, boolean isOnlyServer, @Nullable String whyNoKey)
            throws SQLException {
        this.primary = primary;
        this.spec = spec;
        this.logged = primary.loggedSchemas();
        this.catalogue = new Catalogue(primary, logged, spec, isOnlyServer);
        this.whyNoKey = whyNoKey;
        this.keyTypes = Stream.generate(() -> new KeyTypes(primary))
                .limit(whyNoKey == null ? spec.columns().size() : 0)
                .toList();
    }

    /**
     * Inspects the tables as they are now.
     *
     * @param isOnlyServer false if there are other servers, so that this one may have none of the tables
     * @param seenTables tables that the binlog has named, which the account may be unable to list
     * @throws Refusal if the daemon could not follow every change
     */
    public static FilterSchema inspect(
            PrimaryConnection primary, FilterSpec spec, boolean isOnlyServer, Collection<TableName> seenTables)
            throws SQLException {
        synchronized (primary) {
            try {
                return new FilterInspector(primary, spec, isOnlyServer, null).inspect(seenTables);
            } catch (UnusableKeyException e) {
                if (spec.gate()) {
                    throw e;
                }
                return new FilterInspector(primary, spec, isOnlyServer, e.getMessage()).inspect(seenTables);
            }
        }
    }

    /** Refuses the joins of {@code spec} as {@link #inspect} would, but takes its own tables from an inspection. */
    public static void checkJoins(PrimaryConnection primary, FilterSpec spec, boolean isOnlyServer, FilterSchema own)
            throws SQLException {
        LoggedSchemas logged = primary.loggedSchemas();
        Catalogue catalogue = new Catalogue(primary, logged, spec, isOnlyServer);
        ForeignKeyInspector.reaching(
                primary, logged, own.tables(), JoinInspector.inspect(catalogue, spec, own.tables()));
    }

    private FilterSchema inspect(Collection<TableName> seenTables) throws SQLException {
        ServerInfo server = primary.server();
        SessionSettings.limitLockWaits(primary.connection());
        if (!server.mariaDb()) {
            SessionSettings.showGeneratedKeys(primary.connection());
        }
        for (TableName name : seenTables) {
            catalogue.exists(name, "table");
        }
        inspectOwnTables();
        JoinedTables joins = JoinInspector.inspect(catalogue, spec, tables);
        ForeignKeyGraph foreignKeys = ForeignKeyInspector.reaching(primary, logged, tables, joins);
        // MariaDB's information_schema shows DDL a moment before its binlog does. These queries wait until it is
        // logged.
        for (TableSchema table : Iterables.concat(tables, joins.tables().values())) {
            catalogue.exists(table.name(), "table");
        }
        return new FilterSchema(
                server,
                tables.stream()
                        .collect(toImmutableMap(
                                table -> server.fold(table.name()), table -> table, (first, again) -> first)),
                Set.copyOf(keyless),
                joins,
                foreignKeys,
                KeyEncoding.of(keyTypes.stream().map(KeyTypes::encoding).toList()),
                catalogue.unmatched(),
                whyNoKey);
    }

    private void inspectOwnTables() throws SQLException {
        // For each table: true if the settings name it without a pattern, so that it must have the key.
        Map<TableName, Boolean> matched = new LinkedHashMap<>();
        for (TablePattern pattern : spec.tables()) {
            for (TableName name : catalogue.tables(pattern, "table")) {
                if (spec.covers(name, primary.server().foldsNames())) {
                    matched.merge(name, !pattern.isWild(), Boolean::logicalOr);
                }
            }
        }
        catalogue.checkCount(matched.size(), "table");
        for (Map.Entry<TableName, Boolean> table : matched.entrySet()) {
            inspect(table.getKey(), table.getValue());
        }
        if (tables.isEmpty() && catalogue.isOnlyServer()) {
            throw noTable(spec, matched.isEmpty());
        }
    }

    /** @param isNoneLeft true if the exclusions removed every table, and false if the tables lack the key */
    static Refusal noTable(FilterSpec spec, boolean isNoneLeft) {
        return new Refusal(
                isNoneLeft
                        ? "The exclusions in " + spec.setting("table") + " leave no table."
                        : "No table that " + spec.setting("table") + " matches has a column '"
                                + String.join("' and a column '", spec.columns()) + "'. Check " + spec.setting("column")
                                + ".");
    }

    private void inspect(TableName name, boolean required) throws SQLException {
        List<Column> columns = Column.of(primary.connection(), name);
        if (!required
                && spec.columns().stream()
                        .anyMatch(key -> Column.named(columns, key).isEmpty())) {
            keyless.add(primary.server().fold(name));
            return;
        }
        catalogue.checkKind(name, "table");
        List<Column> named = spec.columns().stream()
                .map(key -> catalogue.column(name, columns, key, "column"))
                .toList();
        List<KeyColumn> key = new ArrayList<>();
        for (KeyTypes types : keyTypes) {
            key.add(types.accept(name, named.get(key.size())));
        }
        tables.add(catalogue.table(name, columns, new TableKey(List.copyOf(key))));
    }
}
