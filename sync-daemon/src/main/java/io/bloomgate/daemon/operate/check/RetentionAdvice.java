package io.bloomgate.daemon.operate.check;

import static io.bloomgate.daemon.operate.check.Finding.Level.ADVICE;
import static io.bloomgate.daemon.operate.check.Finding.Level.NOTE;
import static io.bloomgate.daemon.operate.check.Finding.Level.OK;

import com.google.common.primitives.Longs;
import com.mysql.cj.exceptions.MysqlErrorNumbers;
import io.bloomgate.daemon.source.server.Hosting;
import io.bloomgate.daemon.source.server.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** Whether the server keeps its binlog long enough for a daemon that was away to replay it. */
record RetentionAdvice(Connection connection, Hosting hosting) {
    private static final String SUBJECT = "binlog retention";
    private static final Duration LEAST = Duration.ofHours(1);
    private static final String RISK =
            "A daemon that is away for longer than the binlog is kept clears every cached entry.";
    private static final String AMAZON_FIX = "CALL mysql.rds_set_configuration('binlog retention hours', 24)";

    Finding finding() throws SQLException {
        // Amazon and Alibaba purge by settings of their own, whatever the server's variables say.
        return switch (hosting) {
            case SELF_MANAGED, GOOGLE_CLOUD_SQL -> byVariables();
            case AMAZON_RDS -> byAmazonsTable("RDS purges the binlog as soon as it can");
            case AMAZON_AURORA -> byAmazonsTable("Aurora purges the binlog when it likes, usually within a day");
            case ALIBABA_RDS ->
                NOTE.about(
                        SUBJECT,
                        "Alibaba RDS purges by the Local Log Retention Policy in its console, which this check cannot"
                                + " see. %s Keep an hour or more.",
                        RISK);
        };
    }

    private Finding byVariables() throws SQLException {
        Map<String, String> variables = Sql.named(
                connection,
                "SHOW GLOBAL VARIABLES WHERE Variable_name IN ('binlog_expire_logs_seconds', 'expire_logs_days')");
        long seconds = Long.parseLong(variables.getOrDefault("binlog_expire_logs_seconds", "0"));
        double days = Double.parseDouble(variables.getOrDefault("expire_logs_days", "0"));
        Duration kept = Duration.ofSeconds(
                seconds > 0 ? seconds : (long) (days * Duration.ofDays(1).toSeconds()));
        if (kept.isZero()) {
            return OK.about(SUBJECT, "the server sets no expiry");
        }
        return kept.compareTo(LEAST) >= 0
                ? OK.about(SUBJECT, "%,d hours", kept.toHours())
                : ADVICE.about(
                        SUBJECT,
                        "only %,d seconds. %s %s",
                        kept.toSeconds(),
                        RISK,
                        hosting.howToSet("binlog_expire_logs_seconds", String.valueOf(LEAST.toSeconds())));
    }

    private Finding byAmazonsTable(String byDefault) throws SQLException {
        List<List<String>> rows;
        try {
            rows = Sql.rows(
                    connection, "SELECT value FROM mysql.rds_configuration WHERE name = 'binlog retention hours'");
        } catch (SQLException e) {
            if (e.getErrorCode() != MysqlErrorNumbers.ER_TABLEACCESS_DENIED_ERROR) {
                throw e;
            }
            return NOTE.about(
                    SUBJECT,
                    "the account may not read mysql.rds_configuration. Unless 'binlog retention hours' is set there,"
                            + " %s. %s To set it: %s",
                    byDefault,
                    RISK,
                    AMAZON_FIX);
        }
        Long hours = rows.isEmpty() ? null : Longs.tryParse(rows.get(0).get(0));
        return hours != null && hours >= LEAST.toHours()
                ? OK.about(SUBJECT, "%,d hours", hours)
                : ADVICE.about(
                        SUBJECT, "'binlog retention hours' is not set, so %s. %s Run %s", byDefault, RISK, AMAZON_FIX);
    }
}
