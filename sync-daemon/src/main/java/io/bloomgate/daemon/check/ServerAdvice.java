package io.bloomgate.daemon.check;

import static io.bloomgate.daemon.check.Finding.Level.ADVICE;
import static io.bloomgate.daemon.check.Finding.Level.NOTE;
import static io.bloomgate.daemon.check.Finding.Level.OK;

import io.bloomgate.daemon.inspect.Primary;
import io.bloomgate.daemon.inspect.Sql;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** What a database server that the daemon accepts could still do better. */
final class ServerAdvice {
    private static final Duration LEAST_RETENTION = Duration.ofHours(1);
    private static final Pattern WRITING =
            Pattern.compile("GRANT (?:[A-Z_ ]+, )*(ALL PRIVILEGES|INSERT|UPDATE|DELETE|DROP|ALTER|CREATE|SUPER)\\b.*");

    private final Primary primary;
    private final Map<String, String> variables;

    ServerAdvice(Primary primary) throws SQLException {
        this.primary = primary;
        this.variables = rows("SHOW GLOBAL VARIABLES WHERE Variable_name IN ('binlog_expire_logs_seconds',"
                        + " 'expire_logs_days', 'log_slave_updates', 'log_replica_updates')")
                .stream()
                .collect(Collectors.toMap(row -> row.get(0), row -> row.get(1)));
    }

    Optional<Finding> excessGrants() throws SQLException {
        return rows("SHOW GRANTS").stream()
                .flatMap(row -> WRITING.matcher(row.get(0)).results())
                .findFirst()
                .map(grant -> ADVICE.about(
                        "grants",
                        "the account has %s, and the daemon only reads. Give it an account with no more than SELECT,"
                                + " REPLICATION SLAVE and REPLICATION CLIENT.",
                        grant.group(1)));
    }

    Finding retention() {
        long seconds = Long.parseLong(variables.getOrDefault("binlog_expire_logs_seconds", "0"));
        double days = Double.parseDouble(variables.getOrDefault("expire_logs_days", "0"));
        Duration kept = Duration.ofSeconds(
                seconds > 0 ? seconds : (long) (days * Duration.ofDays(1).toSeconds()));
        if (kept.isZero()) {
            return OK.about("binlog retention", "the server sets no expiry");
        }
        return kept.compareTo(LEAST_RETENTION) >= 0
                ? OK.about("binlog retention", "%,d hours", kept.toHours())
                : ADVICE.about(
                        "binlog retention",
                        "only %,d seconds. A daemon that is away for longer voids every cached entry. Set"
                                + " binlog_expire_logs_seconds to at least %d.",
                        kept.toSeconds(),
                        LEAST_RETENTION.toSeconds());
    }

    /** A server that is itself a replica has been refused already, unless the settings allow it. */
    Finding replicas(boolean mayReplicate) throws SQLException {
        if (mayReplicate && !variables.containsValue("ON")) {
            return ADVICE.about(
                    "replicas",
                    "bloomgate.primary-replicates is set, and the server does not log what it replicates. A row that is"
                            + " written on the other server would be called absent. Start it with log_slave_updates.");
        }
        // MariaDB lists replicas only to an account that may administer them, and counts a running daemon as one.
        long followers = primary.server().mariaDb()
                ? Long.parseLong(rows("SHOW GLOBAL STATUS LIKE 'Slaves_connected'")
                        .get(0)
                        .get(1))
                : rows("SHOW REPLICAS").size();
        return followers == 0
                ? OK.about("replicas", "none follows this server")
                : NOTE.about(
                        "replicas",
                        "%d %s this server. Loaders must read the primary: a replica that lags makes them miss new rows,"
                                + " and cache old ones.",
                        followers,
                        primary.server().mariaDb() ? "replicas or daemons follow" : "replicas follow");
    }

    private List<List<String>> rows(String sql) throws SQLException {
        return Sql.rows(primary.connection(), sql);
    }
}
