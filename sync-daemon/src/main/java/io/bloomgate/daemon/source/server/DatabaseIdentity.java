package io.bloomgate.daemon.source.server;

import io.bloomgate.daemon.config.Refusal;
import io.smallrye.common.net.HostName;
import java.sql.SQLException;
import java.util.Optional;

/**
 * Lets daemons that share a Redis tell whether they follow the same database.
 *
 * <p>The address is usually enough. But a loopback address may be one machine's own server, or a sidecar that leads to
 * the same database from every machine. Such an address is therefore stored with the machine's name, and a daemon on
 * another machine recognises the database by its {@link CommitHistory}.
 */
public final class DatabaseIdentity {
    private final Database database;
    private volatile String history = "";

    DatabaseIdentity(Database database) {
        this.database = database;
    }

    public boolean isLoopback() {
        return database.url().host().matches("localhost|127\\..*|\\[?::1]?");
    }

    public String text() {
        return isLoopback()
                ? HostName.getQualifiedHostName() + ":" + database.url().port()
                : database.url().address();
    }

    /**
     * Returns the commit history that was last read, for a later daemon to pass to {@link #continues}. It is empty if
     * none was read.
     */
    public String commitHistory() {
        return history;
    }

    public void readCommitHistory(PrimaryConnection primary) throws SQLException {
        if (isLoopback()) {
            history = prefix() + CommitHistory.of(primary).text();
        }
    }

    /**
     * Returns true if the daemon that stored this history had the same address, and the server has all of its commits.
     */
    public boolean continues(String stored) {
        Optional<CommitHistory> earlier = stored.startsWith(prefix())
                ? CommitHistory.parse(stored.substring(prefix().length()))
                : Optional.empty();
        if (earlier.isEmpty()) {
            return false;
        }
        try (PrimaryConnection primary = database.connect()) {
            return earlier.get().isContinuedBy(primary);
        } catch (SQLException e) {
            throw new Refusal(database.explain(e));
        }
    }

    private String prefix() {
        return database.url().address() + " ";
    }
}
