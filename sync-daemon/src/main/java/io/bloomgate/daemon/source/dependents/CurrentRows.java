package io.bloomgate.daemon.source.dependents;

import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.source.schema.LinkColumn;
import io.bloomgate.daemon.source.server.Database;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import io.bloomgate.daemon.source.server.ServerInfo;
import io.bloomgate.daemon.source.server.Throttle;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Looks rows up for joins, on a connection of its own that is opened when it is first needed. For one thread. */
public final class CurrentRows implements JoinSearch.Tables, AutoCloseable {
    private static final Duration STATEMENT_LIMIT = Duration.ofSeconds(2);

    private final Database database;
    private final ServerInfo server;
    private final Throttle throttle;
    private @Nullable PrimaryConnection primary;

    public CurrentRows(Database database, ServerInfo server, Throttle.Limits limits) {
        this.database = database;
        this.server = server;
        this.throttle = new Throttle(limits, true);
    }

    /**
     * A link may be logged and not yet visible, so it is read twice, as a scan reads such keys: first uncommitted, and
     * then committed, which finds a link whose delete may yet roll back.
     */
    @Override
    public List<LinkedRow> rows(
            TableName table,
            List<LinkColumn> columns,
            List<LinkColumn> selected,
            List<List<ByteBuffer>> values,
            int limit)
            throws SQLException {
        Connection connection = connected().connection();
        throttle.giveWay(connection);
        Set<LinkedRow> rows = new LinkedHashSet<>();
        for (int isolation : List.of(Connection.TRANSACTION_READ_UNCOMMITTED, Connection.TRANSACTION_READ_COMMITTED)) {
            connection.setTransactionIsolation(isolation);
            List<LinkedRow> found = new RowLookUp(table, columns, selected).find(connection, values, limit);
            if (found.size() >= limit) {
                return found;
            }
            rows.addAll(found);
        }
        return List.copyOf(rows);
    }

    /** Of the binlog. */
    public BinlogPosition end() throws SQLException {
        return connected().end();
    }

    private PrimaryConnection connected() throws SQLException {
        if (primary == null) {
            primary = database.connectTo(server);
            primary.limitStatements(STATEMENT_LIMIT);
        }
        return primary;
    }

    /** Closes a connection that has ended while it was idle. */
    public void dropIfBroken() throws SQLException {
        if (primary != null && !primary.connection().isValid(0)) {
            close();
        }
    }

    /** It can be used again afterwards. */
    @Override
    public void close() {
        if (primary != null) {
            primary.closeQuietly();
            primary = null;
        }
    }
}
