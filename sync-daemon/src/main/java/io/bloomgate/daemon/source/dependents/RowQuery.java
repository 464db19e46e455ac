package io.bloomgate.daemon.source.dependents;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.source.keys.KeyColumn;
import io.bloomgate.daemon.source.schema.CascadingForeignKey;
import io.bloomgate.daemon.source.schema.LinkColumn;
import io.bloomgate.daemon.source.server.Sql;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Asks for the rows of a table that have one of the given values in some columns.
 *
 * @param selected the columns that make a {@link LinkedRow} of this table
 */
public record RowQuery(
        TableName table, List<LinkColumn> columns, Set<List<ByteBuffer>> values, List<LinkColumn> selected) {
    private static final int VALUES_PER_STATEMENT = 200;

    /** Answers queries, from the present tables or from a snapshot. */
    public interface Source {
        /** May stop once it has more than {@link DependentSearch#MAX_ROWS}, and may include rows that do not match. */
        Collection<LinkedRow> rows(RowQuery query) throws SQLException;
    }

    /** Equal for two filters that need the same rows, although each has inspected the table by itself. */
    List<?> identity() {
        return List.of(table, CascadingForeignKey.names(columns), values, CascadingForeignKey.names(selected));
    }

    List<LinkedRow> runOn(Connection connection) throws SQLException {
        List<LinkedRow> rows = new ArrayList<>();
        for (List<List<ByteBuffer>> some : Iterables.partition(values, VALUES_PER_STATEMENT)) {
            if (rows.size() <= DependentSearch.MAX_ROWS) {
                Sql.forEach(connection, statementFor(some), row -> rows.add(new LinkedRow(table, cellsOf(row))));
            }
        }
        return rows;
    }

    private String statementFor(List<List<ByteBuffer>> some) {
        return selected.stream()
                        .map(LinkColumn::reader)
                        .map(reader -> reader == null ? "NULL" : reader.selected())
                        .collect(Collectors.joining(", ", "SELECT ", " FROM "))
                + table.quoted()
                + CascadingForeignKey.names(columns).stream()
                        .map(TableName::quote)
                        .collect(Collectors.joining(", ", " WHERE (", ") IN "))
                + some.stream().map(this::literals).collect(Collectors.joining(", ", "(", ")"))
                + " LIMIT " + (DependentSearch.MAX_ROWS + 1);
    }

    private String literals(List<ByteBuffer> cells) {
        return IntStream.range(0, cells.size())
                .mapToObj(nth ->
                        requireNonNull(columns.get(nth).reader()).storedLiteral(LinkedRow.bytesOf(cells.get(nth))))
                .collect(Collectors.joining(", ", "(", ")"));
    }

    private List<@Nullable ByteBuffer> cellsOf(ResultSet row) throws SQLException {
        List<@Nullable ByteBuffer> cells = new ArrayList<>(selected.size());
        for (int column = 1; column <= selected.size(); column++) {
            KeyColumn reader = selected.get(column - 1).reader();
            cells.add(
                    reader == null || row.getBytes(column) == null
                            ? null
                            : ByteBuffer.wrap(reader.fromScan(row.getBytes(column))));
        }
        return cells;
    }
}
