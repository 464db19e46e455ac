package io.bloomgate.daemon.source.server;

import com.google.common.base.Splitter;
import java.util.List;

/**
 * The schemas whose changes reach the binlog.
 *
 * @param only the schemas of {@code binlog_do_db}; if there are any, no other is logged
 * @param ignored the schemas of {@code binlog_ignore_db}, which need not exist yet
 */
public record LoggedSchemas(List<String> only, List<String> ignored) {
    /** Reads the row of {@code SHOW BINARY LOG STATUS}. */
    static LoggedSchemas of(List<String> status) {
        Splitter names = Splitter.on(',').omitEmptyStrings();
        return new LoggedSchemas(names.splitToList(status.get(2)), names.splitToList(status.get(3)));
    }

    public boolean include(String schema) {
        return only.isEmpty() ? !ignored.contains(schema) : only.contains(schema);
    }
}
