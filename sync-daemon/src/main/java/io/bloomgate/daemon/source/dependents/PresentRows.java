package io.bloomgate.daemon.source.dependents;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.mysql.cj.exceptions.MysqlErrorNumbers;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.source.server.Database;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import io.bloomgate.daemon.source.server.ServerInfo;
import io.bloomgate.daemon.source.server.SessionSettings;
import io.bloomgate.daemon.source.server.TableLocks;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reads the tables as they are now, on one connection for all filters. It checks for locks before it reads, so that one
 * filter's locked table keeps no other filter waiting. For one thread at a time.
 */
public final class PresentRows implements AutoCloseable {
    static final Duration STATEMENT_LIMIT = Duration.ofSeconds(2);

    /** How long the server is left alone after it has refused a connection, or a table was found locked. */
    private static final Duration BACK_OFF = Duration.ofMillis(300);

    private final Database database;
    private final ServerInfo server;
    private final Cache<TableName, SQLException> locked =
            CacheBuilder.newBuilder().expireAfterWrite(BACK_OFF).build();
    private final Set<TableName> unlockedThisRound = new HashSet<>();
    private SharedRows shared = new SharedRows(this::read);
    private @Nullable PrimaryConnection primary;
    private @Nullable SQLException refusal;
    private long connectsFrom;

    /** The binlog's end, if it has been read since the last look-up. */
    private @Nullable BinlogPosition end;

    public PresentRows(Database database, ServerInfo server) {
        this.database = database;
        this.server = server;
    }

    /** Forgets which rows it has read, and which tables it has found unlocked. */
    public void forget() {
        shared = new SharedRows(this::read);
        unlockedThisRound.clear();
        end = null;
    }

    /** Throws if one of the tables is locked, or the server cannot be asked. */
    public void checkReadable(Set<TableName> tables) throws SQLException {
        for (TableName table : tables) {
            if (locked.getIfPresent(table) == null && !unlockedThisRound.contains(table) && isLocked(table)) {
                locked.put(table, new SQLException("another session has locked the table " + table));
            }
            SQLException lock = locked.getIfPresent(table);
            if (lock != null) {
                throw lock;
            }
            unlockedThisRound.add(table);
        }
    }

    private boolean isLocked(TableName table) throws SQLException {
        PrimaryConnection connection = connected();
        try {
            return TableLocks.isLocked(connection, table);
        } catch (SQLException e) {
            if (!connection.connection().isValid(0)) {
                close();
                throw e;
            }
            // Such as a table that is gone. Waiting would not help, so the look-up is left to fail.
            return false;
        }
    }

    /** Runs the search's joins. Throws if they may succeed later; any other failure abandons the search. */
    public void search(DependentSearch search) throws SQLException {
        checkReadable(search.tablesToRead(Link.Kind.JOIN));
        try {
            search.run(Link.Kind.JOIN, shared);
        } catch (BlockedException e) {
            throw e;
        } catch (SQLException | RuntimeException e) {
            search.abandon("those could not be looked up. " + database.explain(e));
        }
    }

    /** A look-up has met a lock that came just after the check, or has lost its connection. */
    private static final class BlockedException extends SQLException {
        private static final long serialVersionUID = 1L;

        BlockedException(SQLException cause) {
            super(cause);
        }
    }

    private Collection<LinkedRow> read(RowQuery query) throws SQLException {
        end = null;
        try {
            return readTwice(query);
        } catch (SQLException e) {
            unlockedThisRound.clear();
            dropIfBroken();
            boolean mayPass = primary == null || e.getErrorCode() == MysqlErrorNumbers.ER_LOCK_WAIT_TIMEOUT;
            throw mayPass ? new BlockedException(e) : e;
        }
    }

    /**
     * A row may be logged and not yet visible, so each query is run twice. The uncommitted read finds such a row, and
     * the committed one finds a row whose delete may yet roll back.
     */
    private Collection<LinkedRow> readTwice(RowQuery query) throws SQLException {
        Connection connection = connected().connection();
        Set<LinkedRow> rows = new LinkedHashSet<>();
        for (int isolation : List.of(Connection.TRANSACTION_READ_UNCOMMITTED, Connection.TRANSACTION_READ_COMMITTED)) {
            connection.setTransactionIsolation(isolation);
            List<LinkedRow> found = query.runOn(connection);
            if (found.size() > DependentSearch.MAX_ROWS) {
                return found;
            }
            rows.addAll(found);
        }
        return rows;
    }

    /** The binlog's end, as read after all look-ups so far. */
    public BinlogPosition end() throws SQLException {
        try {
            end = end == null ? connected().end() : end;
            return end;
        } catch (SQLException | RuntimeException e) {
            close();
            throw new SQLException(e);
        }
    }

    /** Connects before the first change needs it, since the server may be full by then. */
    public void stayConnected() {
        try {
            dropIfBroken();
            connected();
        } catch (SQLException e) {
            // A search that needs the connection reports this.
        }
    }

    private void dropIfBroken() throws SQLException {
        if (primary != null && !primary.connection().isValid(0)) {
            close();
        }
    }

    private PrimaryConnection connected() throws SQLException {
        if (primary != null) {
            return primary;
        }
        if (refusal != null && System.nanoTime() - connectsFrom < 0) {
            throw refusal;
        }
        try {
            primary = database.connectTo(server);
            primary.limitStatements(STATEMENT_LIMIT);
            SessionSettings.limitLockWaits(primary.connection());
            return primary;
        } catch (SQLException | RuntimeException e) {
            close();
            connectsFrom = System.nanoTime() + BACK_OFF.toNanos();
            refusal = new SQLException(e);
            throw refusal;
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
