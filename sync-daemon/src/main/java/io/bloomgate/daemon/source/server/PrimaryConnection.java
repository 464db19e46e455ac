package io.bloomgate.daemon.source.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import com.mysql.cj.exceptions.MysqlErrorNumbers;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.filter.BinlogPosition;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A connection to a writable primary that logs whole rows.
 *
 * <p>The server is checked when the connection is made, and again each time the binlog's end is read, since its role or
 * settings can change at any moment. A failed check throws a {@link Refusal} that says how to fix the cause.
 */
public final class PrimaryConnection implements AutoCloseable {
    private static final Set<String> OFF = Set.of("0", "OFF", "");
    private static final String GRANT = "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO ";

    private final Connection connection;
    private final String address;
    private final boolean mayReplicate;
    private final boolean mariaDb;
    private final Dialect dialect;
    private final SameServerCheck sameServer;
    private final ClusterMembership cluster;
    private final String settingsQuery;
    private final ServerInfo server;

    PrimaryConnection(Connection connection, String address, boolean mayReplicate) throws SQLException {
        this.connection = connection;
        this.address = address;
        this.mayReplicate = mayReplicate;
        dialect = Dialect.of(Sql.selectOne(connection, "VERSION()").get(0));
        mariaDb = dialect.mariaDb();
        SessionSettings.apply(connection, mariaDb);
        sameServer = SameServerCheck.ask(connection);
        sameServer.attachTo(connection);
        if (mariaDb) {
            checkBinlogIsInFiles();
        }
        cluster = ClusterMembership.of(connection, mariaDb, address);
        cluster.awaitOtherWriters(connection);
        settingsQuery = "SELECT " + SameServerCheck.COLUMNS
                + ", @@global.log_bin, @@global.binlog_format, @@global.binlog_row_image,"
                + " @@global.read_only, @@global.lower_case_table_names, " + cluster.condition()
                + ", @@global.innodb_read_only, "
                + (mariaDb ? "IF(@@global.log_slave_updates, '', @@global.gtid_slave_pos)" : "''") + " LIMIT 1";
        server = checkedServer(firstRows(settingsQuery).get(0));
        checkNotReplica();
    }

    /** From 12.3, MariaDB can keep its binlog in InnoDB. Only a restart changes that. */
    private void checkBinlogIsInFiles() throws SQLException {
        for (List<String> engine : Sql.rows(connection, "SHOW GLOBAL VARIABLES LIKE 'binlog_storage_engine'")) {
            if (engine.get(1).equalsIgnoreCase("InnoDB")) {
                throw new Refusal("binlog_storage_engine is " + engine.get(1) + ". Such a binlog has no file positions,"
                        + " which the daemon needs to follow it. Start the server without that option.");
            }
        }
    }

    public SameServerCheck sameServerCheck() {
        return sameServer;
    }

    public ServerInfo server() {
        return server;
    }

    /** Returns the JDBC connection. Only one thread may use it at a time, and not while another calls this object. */
    public Connection connection() {
        return connection;
    }

    /**
     * Checks the server and reads the binlog's end. These are the two statements that a fence costs.
     *
     * <p>They are sent as one request, so the check also proves where the second statement ran. The check comes first:
     * if the server was demoted and promoted again, its end must be read after the promotion. On Galera, the check also
     * waits for the other nodes' commits.
     */
    public synchronized BinlogPosition end() throws SQLException {
        List<List<String>> results = firstRows(settingsQuery + "; " + dialect.binlogEnd());
        if (!checkedServer(results.get(0)).equals(server)) {
            throw new OtherServerException();
        }
        List<String> status = results.get(1);
        return new BinlogPosition(status.get(0), Long.parseLong(status.get(1)));
    }

    /** Sends the statements as one request. Returns the first row of each result, or an empty list if it has none. */
    private List<List<String>> firstRows(String statements) throws SQLException {
        try {
            return Sql.results(connection, statements).stream()
                    .map(rows -> rows.isEmpty() ? List.<String>of() : rows.get(0))
                    .toList();
        } catch (SQLException e) {
            throw cluster.explained(unlessGrantIsLacking(e));
        }
    }

    private ServerInfo checkedServer(List<String> identityAndSettings) throws SQLException {
        List<String> row = sameServer.checked(identityAndSettings);
        if (OFF.contains(row.get(0))) {
            throw new Refusal("The binlog is off. " + Hosting.of(connection).howToTurnOnBinlog());
        }
        List<String> wrong = new ArrayList<>();
        require("binlog_format", row.get(1), "ROW", wrong);
        require("binlog_row_image", row.get(2), "FULL", wrong);
        if (!wrong.isEmpty()) {
            throw new Refusal(String.join(" ", wrong));
        }
        // An Aurora reader sets only innodb_read_only.
        if (!OFF.contains(row.get(3)) || !OFF.contains(row.get(6))) {
            throw new NotPrimaryException(
                    "The server at " + address + " is read-only. Point the daemon at the writable primary.");
        }
        if (OFF.contains(row.get(5))) {
            checkCluster();
            throw clusterChanged();
        }
        return new ServerInfo(
                sameServer.identity() + cluster.membership() + unloggedHistory(row.get(7)),
                Long.parseLong(identityAndSettings.get(0)),
                mariaDb,
                !OFF.contains(row.get(4)));
    }

    /**
     * By default, MariaDB does not log what it applies as a replica. So its identity includes what it has applied, and
     * a stream does not resume from a checkpoint that was made before the server spent time as a replica.
     */
    private static String unloggedHistory(String replicated) {
        return replicated.isEmpty() ? "" : "+" + Hashing.farmHashFingerprint64().hashString(replicated, UTF_8);
    }

    /**
     * Checks that the cluster settings are unchanged. Unlike {@link #end}, this also notices a server joining a
     * cluster.
     */
    public synchronized void checkCluster() throws SQLException {
        if (!ClusterMembership.of(connection, mariaDb, address).equals(cluster)) {
            throw clusterChanged();
        }
    }

    private NotPrimaryException clusterChanged() {
        return new NotPrimaryException("The cluster settings of the server at " + address + " have changed.");
    }

    private void require(String variable, String actual, String wanted, List<String> wrong) throws SQLException {
        if (!actual.equals(wanted)) {
            wrong.add(variable + " is " + actual + ", which hides rows from the daemon. "
                    + Hosting.of(connection).howToSet(variable, wanted));
        }
    }

    /** Refuses a replica that was left writable, which only its replication threads give away. */
    public synchronized void checkNotReplica() throws SQLException {
        if (mayReplicate) {
            return;
        }
        boolean replicating = mariaDb
                ? !OFF.contains(Sql.named(connection, "SHOW GLOBAL STATUS LIKE 'Slaves_running'")
                        .getOrDefault("slaves_running", "0"))
                : privileged(dialect.replicaStatus()).stream()
                        .anyMatch(
                                row -> !row.get(10).equals("No") || !row.get(11).equals("No"));
        if (replicating) {
            throw new NotPrimaryException(
                    "The server at " + address + " is a replica. Point the daemon at the primary. If it"
                            + " is the only writer of a pair that replicate each other, set bloomgate.primary-replicates=true.");
        }
    }

    private static long sum(Map<String, String> status, String names) {
        return status.entrySet().stream()
                .filter(entry -> entry.getKey().matches(names))
                .mapToLong(entry -> Long.parseLong(entry.getValue()))
                .sum();
    }

    public synchronized RefusedConnections refusedConnections() throws SQLException {
        Map<String, String> status = Sql.named(
                connection,
                "SHOW GLOBAL STATUS WHERE Variable_name IN ('Aborted_connects', 'Connection_errors_max_connections',"
                        + " 'Threads_connected')");
        long limit = Long.parseLong(
                Sql.selectOne(connection, "@@global.max_connections").get(0));
        // Which counter has a refused connection depends on the kind of server, and on how far the login got.
        return new RefusedConnections(
                sum(status, "aborted_connects|connection_errors_max_connections"),
                sum(status, "threads_connected") >= limit);
    }

    /** Makes the server abort any query on this connection that runs for longer than the limit. */
    public synchronized void limitStatements(Duration limit) throws SQLException {
        Sql.execute(
                connection,
                mariaDb
                        ? "SET SESSION max_statement_time = " + limit.toSeconds()
                        : "SET SESSION max_execution_time = " + limit.toMillis());
    }

    /** Whether the server has begun any {@code XA COMMIT} since it was started. */
    public synchronized boolean hasRunXaCommit() throws SQLException {
        return !OFF.containsAll(
                Sql.named(connection, "SHOW GLOBAL STATUS LIKE 'Com_xa_commit'").values());
    }

    public synchronized boolean isEncrypted() throws SQLException {
        return !first("SHOW SESSION STATUS LIKE 'Ssl_cipher'").get(1).isEmpty();
    }

    public synchronized BinlogFiles binlogFiles() throws SQLException {
        return new BinlogFiles(
                server.identity(),
                privileged("SHOW BINARY LOGS").stream()
                        .map(file -> new BinlogPosition(file.get(0), Long.parseLong(file.get(1))))
                        .toList());
    }

    public synchronized LoggedSchemas loggedSchemas() throws SQLException {
        return LoggedSchemas.of(privileged(dialect.binlogEnd()).get(0));
    }

    /** Checks both replication grants without opening a binlog connection. */
    public synchronized void checkGrants() throws SQLException {
        privileged(dialect.binlogEnd());
        boolean mayStream = Sql.rows(connection, "SHOW GRANTS").stream()
                .anyMatch(row ->
                        row.get(0).matches("GRANT .*(REPLICATION (SLAVE|REPLICA)(,| ON)|ALL PRIVILEGES ON \\*).*"));
        if (!mayStream) {
            throw lacking("REPLICATION SLAVE");
        }
    }

    private List<List<String>> privileged(String sql) throws SQLException {
        try {
            return Sql.rows(connection, sql);
        } catch (SQLException e) {
            throw unlessGrantIsLacking(e);
        }
    }

    private SQLException unlessGrantIsLacking(SQLException failure) throws SQLException {
        if (failure.getErrorCode() == MysqlErrorNumbers.ER_SPECIFIC_ACCESS_DENIED_ERROR) {
            throw lacking("REPLICATION CLIENT");
        }
        return failure;
    }

    private Refusal lacking(String grant) throws SQLException {
        String account = "'" + first("SELECT CURRENT_USER()").get(0).replace("@", "'@'") + "'";
        return new Refusal("The account lacks " + grant + ". Run " + GRANT + account);
    }

    private List<String> first(String sql) throws SQLException {
        return Sql.rows(connection, sql).get(0);
    }

    @Override
    public void close() throws SQLException {
        connection.close();
    }

    /** Closes a connection that may have failed already. */
    public void closeQuietly() {
        try {
            close();
        } catch (SQLException alreadyGone) {
            // The connection is unusable either way.
        }
    }
}
