package io.bloomgate.daemon.source.connection;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.daemon.source.server.BinlogGapException;
import io.bloomgate.daemon.source.server.Database;
import io.bloomgate.daemon.source.server.OtherServerException;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import io.bloomgate.daemon.source.server.ServerInfo;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The connection on which a session reads the server's status. If it is killed or times out, another is opened and the
 * stream goes on. No fence passes meanwhile.
 */
final class StatusConnection implements AutoCloseable {
    private static final Duration RETRY_PAUSE = Duration.ofMillis(250);

    interface Question<T> {
        T askOf(PrimaryConnection primary) throws SQLException;
    }

    private final Database database;
    private final ServerInfo server;
    private volatile @Nullable PrimaryConnection primary;
    private volatile @Nullable SQLException failure;
    private volatile boolean closed;

    @GuardedBy("this")
    private long connectsFrom = System.nanoTime();

    StatusConnection(Database database, PrimaryConnection first) {
        this.database = database;
        this.server = first.server();
        this.primary = first;
    }

    /**
     * Retries once. An {@link OtherServerException} or an unchecked exception means that the server must no longer be
     * followed. Any other failure may be temporary.
     */
    synchronized <T> T ask(Question<T> question) throws SQLException {
        try {
            return askOnce(question);
        } catch (OtherServerException e) {
            throw e;
        } catch (SQLException e) {
            // The connection may only have been killed.
            return askOnce(question);
        }
    }

    @GuardedBy("this")
    private <T> T askOnce(Question<T> question) throws SQLException {
        PrimaryConnection current = primary;
        SQLException last = failure;
        if (current == null && last != null && (closed || System.nanoTime() - connectsFrom < 0)) {
            throw last;
        }
        try {
            if (current == null) {
                current = connect();
            }
            T answer = question.askOf(current);
            failure = null;
            return answer;
        } catch (SQLException e) {
            failure = e;
            primary = null;
            if (current != null) {
                current.closeQuietly();
            }
            throw e;
        }
    }

    @GuardedBy("this")
    private PrimaryConnection connect() throws SQLException {
        try {
            PrimaryConnection opened = database.connect();
            if (!opened.server().equals(server)) {
                opened.closeQuietly();
                throw new BinlogGapException(
                        "Another server now answers at " + database.url().address() + ".");
            }
            primary = opened;
            if (closed) {
                opened.closeQuietly();
            }
            return opened;
        } finally {
            connectsFrom = System.nanoTime() + RETRY_PAUSE.toNanos();
        }
    }

    /** Why the last question failed, if it did. */
    Optional<String> obstacle() {
        return Optional.ofNullable(failure).map(database::explain);
    }

    /** Does not wait for a question that is under way. */
    @Override
    public void close() {
        closed = true;
        PrimaryConnection last = primary;
        if (last != null) {
            last.closeQuietly();
        }
    }
}
