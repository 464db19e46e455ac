package io.bloomgate.daemon.source.server;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import com.mysql.cj.jdbc.ConnectionImpl;
import io.bloomgate.daemon.config.DatabaseUrl;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.config.RootCause;
import io.bloomgate.daemon.config.ServerSpec;
import io.bloomgate.daemon.config.Settings;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import javax.sql.DataSource;

/** Opens connections to a primary's address. After a failover, the address may lead to another server. */
public final class Database {
    private interface Connector {
        Connection open() throws SQLException;
    }

    private final Connector connector;
    private final DatabaseUrl url;
    private volatile List<DatabaseUrl> replicas;
    private final boolean primaryReplicates;
    private final boolean isOnlyServer;
    private final DatabaseIdentity identity = new DatabaseIdentity(this);

    private Database(Connector connector, ServerSpec server, Settings settings) {
        this.connector = connector;
        this.url = server.url();
        this.replicas = server.replicas();
        this.primaryReplicates = settings.primaryReplicates();
        this.isOnlyServer = settings.servers().isEmpty();
    }

    /** Returns the data source's server, and then those of {@code bloomgate.servers}. */
    public static List<Database> all(DataSource dataSource, DatabaseUrl url, Settings settings) {
        return ServerSpec.all(settings, url).stream()
                .map(server -> new Database(
                        server.url().equals(url)
                                ? dataSource::getConnection
                                : () -> ConnectionImpl.getInstance(server.url().hostInfo()),
                        server,
                        settings))
                .toList();
    }

    public boolean isOnlyServer() {
        return isOnlyServer;
    }

    public List<DatabaseUrl> replicas() {
        return replicas;
    }

    /** The next binlog connection polls these. */
    public void setReplicas(List<DatabaseUrl> next) {
        replicas = next;
    }

    public DatabaseUrl url() {
        return url;
    }

    public DatabaseIdentity identity() {
        return identity;
    }

    /**
     * Returns true if a new connection reaches the same server as the given one. This costs a login and one statement.
     */
    public boolean leadsTo(PrimaryConnection primary) throws SQLException {
        try (Connection connection = open()) {
            return SameServerCheck.ask(connection).equals(primary.sameServerCheck());
        }
    }

    /**
     * Opens a connection, and checks that its server is a writable primary that logs whole rows.
     *
     * @throws Refusal if the account or the server's settings are unsuitable
     */
    public PrimaryConnection connect() throws SQLException {
        Connection connection = open();
        try {
            return new PrimaryConnection(connection, url.address(), primaryReplicates);
        } catch (SQLException | RuntimeException e) {
            connection.close();
            throw e;
        }
    }

    /** Like {@link #connect}, but fails if the address no longer leads to the given server. */
    public PrimaryConnection connectTo(ServerInfo server) throws SQLException {
        PrimaryConnection primary = connect();
        if (!primary.server().equals(server)) {
            primary.close();
            throw new SQLException("another server answers than the one that is streamed from");
        }
        return primary;
    }

    private Connection open() throws SQLException {
        try {
            return connector.open();
        } catch (SQLException e) {
            throw switch (e.getErrorCode()) {
                case MysqlErrorNumbers.ER_ACCESS_DENIED_ERROR,
                        MysqlErrorNumbers.ER_ACCESS_DENIED_NO_PASSWORD_ERROR,
                        MysqlErrorNumbers.ER_HOST_NOT_PRIVILEGED ->
                    new Refusal("The database at " + url.address() + " refused the login of '" + url.user()
                            + "'. Check quarkus.datasource.username and quarkus.datasource.password.");
                case MysqlErrorNumbers.ER_BAD_DB_ERROR, MysqlErrorNumbers.ER_DBACCESS_DENIED_ERROR ->
                    new Refusal("The schema '" + url.schema() + "' does not exist, or '" + url.user()
                            + "' may not read it. Check quarkus.datasource.jdbc.url, and GRANT SELECT on the schema.");
                default -> throw e;
            };
        }
    }

    /** Adds this server's address to a message, if the daemon has several servers. */
    public String about(String message) {
        return isOnlyServer || message.contains(url.address()) ? message : "At " + url.address() + ": " + message;
    }

    /** Returns one line for the log that says why the database cannot be used. */
    public String explain(Throwable failure) {
        return failure instanceof SQLException
                ? "The database at " + url.address() + " failed (" + RootCause.of(failure) + ")."
                : about(String.valueOf(failure.getMessage()));
    }
}
