package io.bloomgate.daemon.source.dependents;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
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
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Finds a table's rows by some of its columns, in batches. {@code selected}: its linked columns. */
record RowLookUp(TableName table, List<LinkColumn> columns, List<LinkColumn> selected) {
    private static final int VALUES_PER_QUERY = 200;

    /** The rows that have one of these values, or at least {@code limit} of them. */
    List<LinkedRow> find(Connection connection, List<List<ByteBuffer>> values, int limit) throws SQLException {
        List<LinkedRow> rows = new ArrayList<>();
        for (List<List<ByteBuffer>> some : Lists.partition(values, VALUES_PER_QUERY)) {
            if (rows.size() < limit) {
                Sql.forEach(
                        connection, query(some) + " LIMIT " + limit, row -> rows.add(new LinkedRow(table, cells(row))));
            }
        }
        return rows;
    }

    private String query(List<List<ByteBuffer>> values) {
        return selected.stream()
                        .map(LinkColumn::reader)
                        .map(reader -> reader == null ? "NULL" : reader.selected())
                        .collect(Collectors.joining(", ", "SELECT ", " FROM "))
                + table.quoted()
                + CascadingForeignKey.names(columns).stream()
                        .map(TableName::quote)
                        .collect(Collectors.joining(", ", " WHERE (", ") IN "))
                + values.stream().map(this::literals).collect(Collectors.joining(", ", "(", ")"));
    }

    private String literals(List<ByteBuffer> cells) {
        return IntStream.range(0, cells.size())
                .mapToObj(nth ->
                        requireNonNull(columns.get(nth).reader()).storedLiteral(LinkedRow.bytesOf(cells.get(nth))))
                .collect(Collectors.joining(", ", "(", ")"));
    }

    private List<@Nullable ByteBuffer> cells(ResultSet row) throws SQLException {
        List<@Nullable ByteBuffer> cells = new ArrayList<>(selected.size());
        for (int column = 1; column <= selected.size(); column++) {
            KeyColumn reader = selected.get(column - 1).reader();
            cells.add(
                    reader == null || row.getBytes(column) == null
                            ? null
                            : ByteBuffer.wrap(reader.fromScan(row, column)));
        }
        return cells;
    }
}
