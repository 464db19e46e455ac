package io.bloomgate.daemon.source.cascade;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Lists;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.source.inspect.Cascade;
import io.bloomgate.daemon.source.inspect.KeyColumn;
import io.bloomgate.daemon.source.inspect.LinkColumn;
import io.bloomgate.daemon.source.inspect.Primary;
import io.bloomgate.daemon.source.inspect.Sql;
import java.nio.ByteBuffer;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The tables as they were at one moment, on a connection of its own. Taking another there ends this one. */
final class Snapshot implements ChildSearch.Children {
    private static final int PARENTS_PER_QUERY = 200;

    final Primary primary;

    /** It has every change that the settle clock has dated earlier. */
    final long hasUpTo;

    /** Nothing that is logged beyond this is in the snapshot. */
    final BinlogPosition end;

    private final Stopwatch age = Stopwatch.createStarted();

    Snapshot(Primary primary, long visible) throws SQLException {
        this.primary = primary;
        this.hasUpTo = visible;
        execute("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
        execute("SAVEPOINT taken");
        this.end = primary.end();
    }

    Duration age() {
        return age.elapsed();
    }

    @Override
    public List<LinkedRow> of(Cascade cascade, List<LinkColumn> selected, List<List<ByteBuffer>> parents, int limit)
            throws SQLException {
        List<LinkedRow> children = new ArrayList<>();
        for (List<List<ByteBuffer>> some : Lists.partition(parents, PARENTS_PER_QUERY)) {
            if (children.size() < limit) {
                read(query(cascade, selected, some) + " LIMIT " + limit, cascade.child(), selected, children);
            }
        }
        return children;
    }

    private void read(String query, TableName table, List<LinkColumn> selected, List<LinkedRow> into)
            throws SQLException {
        Sql.forEach(primary.connection(), query, row -> into.add(new LinkedRow(table, cells(row, selected))));
        // That gives up the table's metadata lock. DDL would wait for it, and every other query behind the DDL.
        execute("ROLLBACK TO taken");
    }

    private static String query(Cascade cascade, List<LinkColumn> selected, List<List<ByteBuffer>> parents) {
        return selected.stream()
                        .map(LinkColumn::reader)
                        .map(reader -> reader == null ? "NULL" : reader.selected())
                        .collect(Collectors.joining(", ", "SELECT ", " FROM "))
                + cascade.child().quoted()
                + Cascade.names(cascade.columns()).stream()
                        .map(TableName::quote)
                        .collect(Collectors.joining(", ", " WHERE (", ") IN "))
                + parents.stream().map(cells -> literals(cascade, cells)).collect(Collectors.joining(", ", "(", ")"));
    }

    private static String literals(Cascade cascade, List<ByteBuffer> cells) {
        return IntStream.range(0, cells.size())
                .mapToObj(nth -> requireNonNull(cascade.columns().get(nth).reader())
                        .storedLiteral(LinkedRow.bytesOf(cells.get(nth))))
                .collect(Collectors.joining(", ", "(", ")"));
    }

    private static List<@Nullable ByteBuffer> cells(ResultSet row, List<LinkColumn> selected) throws SQLException {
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

    private void execute(String sql) throws SQLException {
        try (Statement statement = primary.connection().createStatement()) {
            statement.execute(sql);
        }
    }
}
