package io.bloomgate.daemon.source.dependents;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.source.schema.CascadingForeignKey;
import io.bloomgate.daemon.source.schema.FilterSchema;
import io.bloomgate.daemon.source.schema.JoinStep;
import io.bloomgate.daemon.source.schema.LinkColumn;
import io.bloomgate.format.KeyHash;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Finds the keys that some changed rows of joined tables reach, by looking up the rows that they are joined to, table
 * by table. It asks the tables as they are now. A link that has gone since is a change of its own, which evicts that
 * key.
 */
public final class JoinSearch {
    /** Of the changed values that wait, and of the rows that they reach. */
    public static final int MAX_ROWS = 50_000;

    /** The tables as they are now. */
    public interface Tables {
        /** The rows in which the columns have one of these values, or at least {@code limit} of them. */
        List<LinkedRow> rows(
                TableName table,
                List<LinkColumn> columns,
                List<LinkColumn> selected,
                List<List<ByteBuffer>> values,
                int limit)
                throws SQLException;
    }

    private final FilterSchema inspection;
    private final IdentityHashMap<JoinStep, Set<List<ByteBuffer>>> changed = new IdentityHashMap<>();
    private int values;

    public JoinSearch(FilterSchema inspection) {
        this.inspection = inspection;
    }

    /** Follows a changed row along one join. Gives the key if that takes no look-up, and else notes the look-up. */
    public Optional<KeyHash> follow(JoinStep join, LinkedRow row) {
        List<Integer> keyAt = join.keyAt();
        List<ByteBuffer> cells = keyAt != null && keyAt.isEmpty()
                ? List.of()
                : row.cellsOf(
                        CascadingForeignKey.names(requireNonNull(join.from().get(row.table()))),
                        inspection.foreignKeys());
        if (cells != null && keyAt != null) {
            return Optional.of(
                    inspection.hash(inspection.tables().get(0), LinkedRow.tupleOf(Lists.transform(keyAt, cells::get))));
        }
        if (cells != null
                && changed.computeIfAbsent(join, unused -> new LinkedHashSet<>())
                        .add(cells)) {
            values++;
        }
        return Optional.empty();
    }

    /** How many values wait to be looked up. */
    public int size() {
        return values;
    }

    public Set<KeyHash> run(Tables tables) throws SQLException, ChildSearch.Abandoned {
        Set<KeyHash> reached = new HashSet<>();
        int rowsLeft = MAX_ROWS;
        // A join leads on only to earlier ones.
        for (JoinStep join : Lists.reverse(inspection.joins().all())) {
            List<List<ByteBuffer>> wanted = List.copyOf(changed.getOrDefault(join, Set.of()));
            for (Map.Entry<TableName, List<LinkColumn>> to : join.to().entrySet()) {
                List<LinkedRow> rows = wanted.isEmpty()
                        ? List.of()
                        : tables.rows(
                                to.getKey(),
                                to.getValue(),
                                inspection.foreignKeys().linkedColumns(to.getKey()),
                                wanted,
                                rowsLeft + 1);
                rowsLeft -= rows.size();
                if (rowsLeft < 0) {
                    throw new ChildSearch.Abandoned("it reached more than " + MAX_ROWS + " rows");
                }
                for (LinkedRow row : rows) {
                    JoinStep onward = join.onward();
                    (onward == null ? row.key(inspection) : follow(onward, row)).ifPresent(reached::add);
                }
            }
        }
        return reached;
    }
}
