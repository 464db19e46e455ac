package io.bloomgate.daemon.source.dispatch;

import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.source.schema.FilterSchema;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * What an inspection has found, and where the binlog stood. It shows all DDL up to {@code began}, and none beyond
 * {@code ended}.
 *
 * @param inspection null if the tables were refused
 */
public record InspectionResult(
        BinlogPosition began,
        BinlogPosition ended,
        @Nullable FilterSchema inspection,
        @Nullable String refusal) {
    public static InspectionResult of(Subscriber subscriber, PrimaryConnection primary) throws SQLException {
        BinlogPosition began = primary.end();
        FilterSchema inspection = null;
        String refusal = null;
        try {
            inspection = subscriber.inspect(primary);
        } catch (Refusal e) {
            refusal = e.getMessage();
        }
        return new InspectionResult(began, primary.end(), inspection, refusal);
    }
}
