package io.bloomgate.daemon.source.server;

import io.bloomgate.daemon.config.Refusal;
import io.smallrye.common.net.HostName;
import java.sql.SQLException;
import java.util.Optional;

/**
 * How daemons that share a Redis tell their databases apart. An address does that, unless it is on loopback: there it
 * may be one machine's own server, or a sidecar that leads to the same database from every machine. So such an address
 * carries the machine's name, and other machines recognise the database by its {@link CommitHistory}.
 */
public final class DatabaseIdentity {
    private final Database database;
    private volatile String lineage = "";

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

    /** What {@link #noteLineage} last found, for a later daemon's {@link #continues}. Empty if there is none. */
    public String lineage() {
        return lineage;
    }

    public void noteLineage(PrimaryConnection primary) throws SQLException {
        if (isLoopback()) {
            lineage = prefix() + CommitHistory.of(primary).text();
        }
    }

    /** Whether the daemon that noted this was given the same address, and the server has all that it had seen. */
    public boolean continues(String noted) {
        Optional<CommitHistory> earlier =
                noted.startsWith(prefix()) ? CommitHistory.parse(noted.substring(prefix().length())) : Optional.empty();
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
