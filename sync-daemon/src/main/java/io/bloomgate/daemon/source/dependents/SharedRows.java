package io.bloomgate.daemon.source.dependents;

import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Answers each distinct query once, however many filters ask it. One is made for each round of searches, after their
 * changes have been streamed, so none of its answers is too old for any of them.
 */
final class SharedRows implements RowQuery.Source {
    private static final int MAX_KEPT_ROWS = 4 * DependentSearch.MAX_ROWS;

    private final RowQuery.Source source;
    private final Map<List<?>, Collection<LinkedRow>> answers = new HashMap<>();
    private final Map<List<?>, SQLException> failures = new HashMap<>();
    private int keptRows;

    SharedRows(RowQuery.Source source) {
        this.source = source;
    }

    @Override
    public Collection<LinkedRow> rows(RowQuery query) throws SQLException {
        List<?> identity = query.identity();
        SQLException failure = failures.get(identity);
        if (failure != null) {
            throw failure;
        }
        Collection<LinkedRow> rows = answers.get(identity);
        if (rows == null) {
            try {
                rows = source.rows(query);
            } catch (SQLException e) {
                failures.put(identity, e);
                throw e;
            }
            keptRows += rows.size();
            if (keptRows <= MAX_KEPT_ROWS) {
                answers.put(identity, rows);
            }
        }
        return rows;
    }
}
