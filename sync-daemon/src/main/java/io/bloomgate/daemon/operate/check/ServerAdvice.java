package io.bloomgate.daemon.operate.check;

import static io.bloomgate.daemon.operate.check.Finding.Level.ADVICE;
import static io.bloomgate.daemon.operate.check.Finding.Level.NOTE;
import static io.bloomgate.daemon.operate.check.Finding.Level.OK;

import io.bloomgate.daemon.source.server.Dialect;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import io.bloomgate.daemon.source.server.Sql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Advice on a database server that the daemon accepts. */
record ServerAdvice(PrimaryConnection primary) {
    private static final Pattern WRITING =
            Pattern.compile("GRANT (?:[A-Z_ ]+, )*(ALL PRIVILEGES|INSERT|UPDATE|DELETE|DROP|ALTER|CREATE|SUPER)\\b.*");

    /** MariaDB lists the grants of the role PUBLIC among every account's. */
    private static final Pattern TO_PUBLIC = Pattern.compile(" ON (.+) TO `?PUBLIC`?( WITH GRANT OPTION)?$");
    /** A new MariaDB grants these to PUBLIC. They hold nothing of an application's. */
    private static final Set<String> TEST_SCHEMAS = Set.of("`test`.*", "`test\\_%`.*");

    /** The account's own excess, and then what it has as every account does. */
    List<Finding> excessGrants() throws SQLException {
        Optional<Finding> own = Optional.empty();
        List<Finding> ofEveryone = new ArrayList<>();
        for (List<String> row : rows("SHOW GRANTS")) {
            Matcher writing = WRITING.matcher(row.get(0));
            Matcher toPublic = TO_PUBLIC.matcher(row.get(0));
            if (!writing.lookingAt()) {
                continue;
            }
            if (!toPublic.find()) {
                own = own.or(() -> Optional.of(ADVICE.about(
                        "grants",
                        "the account has %s, and the daemon only reads. Give it an account with no more than SELECT, SHOW VIEW,"
                                + " REPLICATION SLAVE and REPLICATION CLIENT.",
                        writing.group(1))));
            } else if (!TEST_SCHEMAS.contains(toPublic.group(1))) {
                ofEveryone.add(ADVICE.about(
                        "grants",
                        "the role PUBLIC gives every account %s on %s, and the daemon only reads.",
                        writing.group(1),
                        toPublic.group(1)));
            }
        }
        return Stream.concat(own.stream(), ofEveryone.stream()).toList();
    }

    /** A server that is itself a replica has been refused already, unless the settings allow it. */
    Finding replicas(boolean mayReplicate) throws SQLException {
        if (mayReplicate && !logsWhatItReplicates()) {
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
                : rows(Dialect.of(rows("SELECT VERSION() LIMIT 1").get(0).get(0))
                                .replicas())
                        .size();
        return followers == 0
                ? OK.about("replicas", "none follows this server")
                : NOTE.about(
                        "replicas",
                        "%s that follow this server: %d. A loader that reads one must be a replicaLoader, and that replica"
                                + " must be in bloomgate.replicas. Or its lag makes readers miss new rows, and cache old ones.",
                        primary.server().mariaDb() ? "replicas or daemons" : "replicas",
                        followers);
    }

    private boolean logsWhatItReplicates() throws SQLException {
        return rows("SHOW GLOBAL VARIABLES WHERE Variable_name IN ('log_slave_updates', 'log_replica_updates')")
                .stream()
                .anyMatch(row -> row.get(1).equals("ON"));
    }

    private List<List<String>> rows(String sql) throws SQLException {
        return Sql.rows(primary.connection(), sql);
    }
}
