package io.bloomgate.daemon.source.dispatch;

import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.source.schema.FilterSchema;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * The outcome of an inspection, with the binlog's end before and after it. It reflects all DDL up to {@code began},
 * none beyond {@code ended}, and perhaps some in between.
 *
 * @param inspection null if the tables were refused
 * @param refusal why they were refused; otherwise null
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
