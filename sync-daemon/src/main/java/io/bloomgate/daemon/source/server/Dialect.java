package io.bloomgate.daemon.source.server;

import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.config.ServerVersion;

/** The status statements that one kind and version of server understands. */
public record Dialect(boolean mariaDb, String binlogEnd, String replicaStatus, String replicas) {
    /** The oldest version that is tested. */
    private static final ServerVersion LEAST_MYSQL = new ServerVersion(8, 0, 19);

    private static final ServerVersion LEAST_MARIADB = new ServerVersion(10, 5, 0);
    private static final ServerVersion MYSQL_SAYS_REPLICA = new ServerVersion(8, 0, 22);
    private static final ServerVersion MYSQL_SAYS_BINARY_LOG = new ServerVersion(8, 2, 0);

    /**
     * The dialect of a server that gives this as its {@code VERSION()}.
     *
     * @throws Refusal if the version is not supported
     */
    public static Dialect of(String versionText) {
        boolean mariaDb = versionText.contains("MariaDB");
        ServerVersion version = ServerVersion.parse(versionText)
                .filter(parsed -> !parsed.isBefore(mariaDb ? LEAST_MARIADB : LEAST_MYSQL))
                .orElseThrow(() -> new Refusal("The server's version, " + versionText + ", is not supported. Use MySQL "
                        + LEAST_MYSQL + " or later, or MariaDB " + LEAST_MARIADB + " or later."));
        boolean saysSlave = mariaDb || version.isBefore(MYSQL_SAYS_REPLICA);
        return new Dialect(
                mariaDb,
                mariaDb || version.isBefore(MYSQL_SAYS_BINARY_LOG) ? "SHOW MASTER STATUS" : "SHOW BINARY LOG STATUS",
                saysSlave ? "SHOW SLAVE STATUS" : "SHOW REPLICA STATUS",
                saysSlave ? "SHOW SLAVE HOSTS" : "SHOW REPLICAS");
    }
}
