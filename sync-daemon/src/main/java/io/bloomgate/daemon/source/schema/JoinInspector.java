package io.bloomgate.daemon.source.schema;

import com.google.common.collect.Iterables;
import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.config.JoinSpec;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.source.keys.KeyColumn;
import io.bloomgate.daemon.source.keys.TableKey;
import io.bloomgate.daemon.source.server.ServerInfo;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds the tables and columns of a filter's joins, and refuses a join that the daemon could not follow. */
final class JoinInspector {
    private final Catalogue catalogue;
    private final ServerInfo server;
    private final FilterSpec spec;
    private final List<TableSchema> own;
    private final Map<TableName, TableSchema> joined = new LinkedHashMap<>();
    private final Map<JoinSpec, JoinStep> joins = new LinkedHashMap<>();

    private JoinInspector(Catalogue catalogue, FilterSpec spec, List<TableSchema> own) {
        this.catalogue = catalogue;
        this.server = catalogue.server();
        this.spec = spec;
        this.own = own;
    }

    static JoinedTables inspect(Catalogue catalogue, FilterSpec spec, List<TableSchema> own) throws SQLException {
        JoinInspector inspector = new JoinInspector(catalogue, spec, own);
        for (JoinSpec join : spec.joins()) {
            inspector.add(join);
        }
        return new JoinedTables(List.copyOf(inspector.joins.values()), Map.copyOf(inspector.joined));
    }

    private void add(JoinSpec written) throws SQLException {
        List<TableSchema> from = tablesOf(written);
        JoinStep onward = written.onward() == null ? null : joins.get(written.onward());
        boolean leadsToOwn = onward == null;
        List<TableSchema> to = onward == null
                ? own.stream()
                        .filter(table -> written.to().matches(table.name(), server.foldsNames()))
                        .toList()
                : onward.from().keySet().stream().map(joined::get).toList();
        checkComparable(written, from, to);
        List<Integer> keyAt = keyAt(written, leadsToOwn);
        if (keyAt == null && catalogue.isOnlyServer()) {
            for (TableSchema table : to) {
                checkIndexed(written, table);
            }
        }
        joins.put(written, new JoinStep(links(from, written.columns()), links(to, written.toColumns()), onward, keyAt));
    }

    /**
     * Returns the tables that a join starts from. A pattern may also match tables that lack its columns, which are
     * skipped.
     */
    private List<TableSchema> tablesOf(JoinSpec written) throws SQLException {
        List<TableSchema> matched = new ArrayList<>();
        for (TableName name : catalogue.tables(written.table(), "joins")) {
            TableSchema known = joined.get(server.fold(name));
            TableSchema table = known == null ? catalogue.table(name, new TableKey(List.of()), "joins") : known;
            joined.put(server.fold(name), table);
            matched.add(table);
        }
        List<TableSchema> fitting = matched.stream()
                .filter(table -> written.columns().stream()
                        .allMatch(name -> table.column(name).isPresent()))
                .toList();
        return fitting.isEmpty() ? matched : fitting;
    }

    /**
     * Computes {@link JoinStep#keyAt}. If the filter has no key columns, any change evicts every entry, so the list is
     * empty.
     */
    private @Nullable List<Integer> keyAt(JoinSpec written, boolean leadsToOwn) {
        if (own.isEmpty()) {
            return null;
        }
        List<Integer> indexes = own.get(0).key().names().stream()
                .map(key -> Iterables.indexOf(written.toColumns(), key::equalsIgnoreCase))
                .toList();
        return indexes.isEmpty() || (leadsToOwn && !indexes.contains(-1)) ? indexes : null;
    }

    private Map<TableName, List<LinkColumn>> links(List<TableSchema> tables, List<String> names) {
        Map<TableName, List<LinkColumn>> links = new LinkedHashMap<>();
        for (TableSchema table : tables) {
            links.put(
                    server.fold(table.name()),
                    names.stream()
                            .map(name -> LinkColumn.of(column(table, name)))
                            .toList());
        }
        return links;
    }

    private Column column(TableSchema table, String name) {
        return catalogue.column(table.name(), table.columns(), name, "joins");
    }

    /** A look-up uses the stored bytes of a cell, so both sides of a join must store a value in the same way. */
    private void checkComparable(JoinSpec written, List<TableSchema> from, List<TableSchema> to) {
        for (int nth = 0; nth < written.columns().size(); nth++) {
            Map<String, String> examples = new LinkedHashMap<>();
            for (TableSchema table : from) {
                describe(table, written.columns().get(nth), examples);
            }
            for (TableSchema table : to) {
                describe(table, written.toColumns().get(nth), examples);
            }
            if (examples.size() > 1) {
                throw new Refusal(spec.setting("joins") + ": " + String.join(", but ", examples.values())
                        + ". Give both sides of a join one kind of type, and one collation.");
            }
        }
    }

    private void describe(TableSchema table, String name, Map<String, String> examples) {
        Column column = column(table, name);
        String described = column.describedIn(table.name());
        String kind = kindOf(column);
        if (kind.isEmpty()) {
            throw new Refusal(
                    spec.setting("joins") + ": " + described + ", which a join cannot go by. Use a stored column of"
                            + " an integer type, DECIMAL(n,0), CHAR, VARCHAR, BINARY, VARBINARY, UUID, DATE, DATETIME or YEAR.");
        }
        examples.putIfAbsent(kind, described);
    }

    /** Equal for two columns that can be joined, and empty for one that no join can go by. */
    static String kindOf(Column column) {
        KeyColumn reader = KeyTypes.asStored(column).orElse(null);
        if (reader == null || reader instanceof KeyColumn.Large || column.type().equals("enum") || column.isVirtual()) {
            return "";
        }
        return reader instanceof KeyColumn.WholeNumber
                ? "whole"
                : column.type().replace("var", "") + column.collation();
    }

    private void checkIndexed(JoinSpec written, TableSchema table) throws SQLException {
        Indexes indexes = catalogue.indexes(table.name());
        if (indexes.beginWithOneOf(written.toColumns())) {
            return;
        }
        String columns = written.toColumns().stream().map(TableName::quote).collect(Collectors.joining(", "));
        Optional<String> hidden = indexes.hiddenOn(written.toColumns());
        String fix = hidden.map(name ->
                        "ALTER INDEX " + TableName.quote(name) + (server.mariaDb() ? " NOT IGNORED" : " VISIBLE"))
                .orElse("ADD INDEX (" + columns + ")");
        throw new Refusal(spec.setting("joins") + ": " + table.name() + "." + String.join(", ", written.toColumns())
                + " has no index" + (hidden.isPresent() ? " that a query may use" : "") + ", so each change to "
                + written.table() + " would read that whole table. Run ALTER TABLE "
                + table.name().quoted() + " " + fix);
    }
}
