package io.bloomgate.daemon.source.cascade;

import com.google.common.base.Stopwatch;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.source.inspect.Cascade;
import io.bloomgate.daemon.source.inspect.LinkColumn;
import io.bloomgate.daemon.source.inspect.Primary;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;

/** The tables as they were at one moment, on a connection of its own. Taking another there ends this one. */
final class Snapshot implements ChildSearch.Children {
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
        List<LinkedRow> children =
                new RowLookUp(cascade.child(), cascade.columns(), selected).find(primary.connection(), parents, limit);
        // That gives up the table's metadata lock. DDL would wait for it, and every other query behind the DDL.
        execute("ROLLBACK TO taken");
        return children;
    }

    private void execute(String sql) throws SQLException {
        try (Statement statement = primary.connection().createStatement()) {
            statement.execute(sql);
        }
    }
}
