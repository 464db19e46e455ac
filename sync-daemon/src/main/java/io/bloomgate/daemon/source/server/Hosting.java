package io.bloomgate.daemon.source.server;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;

/**
 * Who runs the server, which decides how an operator changes its settings. This only affects the advice in error
 * messages, so a service that is not recognised still works.
 */
public enum Hosting {
    SELF_MANAGED,
    AMAZON_RDS,
    AMAZON_AURORA,
    GOOGLE_CLOUD_SQL,
    ALIBABA_RDS;

    public static Hosting of(Connection connection) throws SQLException {
        return of(Sql.named(
                connection,
                "SHOW GLOBAL VARIABLES WHERE Variable_name IN"
                        + " ('aurora_version', 'basedir', 'rds_release_date', 'version')"));
    }

    static Hosting of(Map<String, String> variables) {
        // Aurora comes first, because it has the same base directory as RDS.
        if (variables.containsKey("aurora_version")) {
            return AMAZON_AURORA;
        }
        if (variables.getOrDefault("basedir", "").startsWith("/rdsdbbin/")) {
            return AMAZON_RDS;
        }
        if (variables.containsKey("rds_release_date")) {
            return ALIBABA_RDS;
        }
        return variables.getOrDefault("version", "").contains("-google") ? GOOGLE_CLOUD_SQL : SELF_MANAGED;
    }

    String howToTurnOnBinlog() {
        return switch (this) {
            case SELF_MANAGED -> "Start the server with log_bin and binlog_format=ROW.";
            case AMAZON_RDS ->
                "On Amazon RDS, automated backups turn it on: set the backup retention period to a day or more.";
            case AMAZON_AURORA ->
                "Point the daemon at the cluster's writer endpoint. " + howToSet("binlog_format", "ROW");
            case GOOGLE_CLOUD_SQL ->
                "On Cloud SQL, enable point-in-time recovery: gcloud sql instances patch INSTANCE --enable-bin-log";
            case ALIBABA_RDS -> "On Alibaba RDS the primary always has one, so point the daemon at the primary.";
        };
    }

    /**
     * Returns advice on how to change a variable. No managed service allows {@code SET GLOBAL} for those that matter.
     */
    public String howToSet(String variable, String value) {
        String setting = variable + " to '" + value + "'";
        return switch (this) {
            case SELF_MANAGED ->
                "Run SET GLOBAL " + variable + " = " + (value.matches("\\d+") ? value : "'" + value + "'")
                        + ", set it in the server's option file too, and reconnect writers.";
            case AMAZON_RDS ->
                "On Amazon RDS, set " + setting + " in a custom DB parameter group of the instance, and reboot it.";
            case AMAZON_AURORA ->
                "On Aurora, set " + setting + " in a custom DB cluster parameter group, and reboot the writer.";
            case GOOGLE_CLOUD_SQL ->
                "On Cloud SQL, edit the instance, set the flag " + setting + ", and reconnect writers.";
            case ALIBABA_RDS ->
                "On Alibaba RDS, set the instance's parameter " + setting + " in the console, and reconnect writers.";
        };
    }
}
