package io.bloomgate.daemon.source.dependents;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multimaps;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.source.schema.CascadingForeignKey;
import io.bloomgate.daemon.source.schema.CascadingForeignKey.Action;
import io.bloomgate.daemon.source.schema.FilterSchema;
import io.bloomgate.daemon.source.schema.ForeignKeyGraph;
import io.bloomgate.daemon.source.schema.LinkColumn;
import io.bloomgate.format.KeyHash;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Finds the keys that some deleted parents have reached, through any depth. The children are gone by now, so it asks a
 * snapshot from before the deletes. A row that gained its parent too late for that snapshot is among the recent rows.
 */
public final class ChildSearch {
    /** Of the deleted rows that wait, and of the rows that they reach. */
    public static final int MAX_ROWS = 50_000;

    private static final CharMatcher PLAIN = CharMatcher.inRange(' ', '~');

    /** A snapshot of the tables. */
    public interface Children {
        /** The child's rows whose foreign key is one of these, or at least {@code limit} of them. */
        List<LinkedRow> of(
                CascadingForeignKey cascade, List<LinkColumn> selected, List<List<ByteBuffer>> parents, int limit)
                throws SQLException;
    }

    /** The children cannot all be found, so every entry must be voided. */
    public static final class Abandoned extends Exception {
        private static final long serialVersionUID = 1L;

        public Abandoned(String reason) {
            super(reason);
        }
    }

    private final FilterSchema inspection;
    private final ForeignKeyGraph keys;
    private final List<LinkedRow> deleted;
    private final BinlogPosition before;
    private final List<LinkedRow> recent;
    private final long recentSince;

    /**
     * @param before a place in the binlog before all the deletes
     * @param recentSince from when, by the settle clock, the recent rows are complete
     */
    public ChildSearch(
            FilterSchema inspection,
            List<LinkedRow> deleted,
            BinlogPosition before,
            List<LinkedRow> recent,
            long recentSince) {
        this.inspection = inspection;
        this.keys = inspection.foreignKeys();
        this.deleted = deleted;
        this.before = before;
        this.recent = recent;
        this.recentSince = recentSince;
    }

    public TableName firstParent() {
        return deleted.get(0).table();
    }

    BinlogPosition before() {
        return before;
    }

    long recentSince() {
        return recentSince;
    }

    /** The filter's keys, and the rows of its joined tables. Either may hold some that were not reached. */
    public record Reached(Set<KeyHash> keys, List<LinkedRow> joinedRows) {}

    public Reached run(Children snapshot) throws SQLException, Abandoned {
        ListMultimap<TableName, LinkedRow> recentByTable = Multimaps.index(recent, LinkedRow::table);
        Reached reached = new Reached(new HashSet<>(), new ArrayList<>());
        Set<LinkedRow> gone = new HashSet<>(deleted);
        int rowsLeft = MAX_ROWS;

        for (List<LinkedRow> level = deleted; !level.isEmpty(); ) {
            List<LinkedRow> next = new ArrayList<>();
            ListMultimap<TableName, LinkedRow> parents = Multimaps.index(level, LinkedRow::table);
            for (CascadingForeignKey cascade : cascadesFrom(parents.keySet())) {
                List<List<ByteBuffer>> referenced = parents.get(cascade.parent()).stream()
                        .map(parent -> cellsOf(parent, cascade.referenced()))
                        .filter(cells -> !cells.isEmpty())
                        .distinct()
                        .toList();
                List<LinkedRow> children = new ArrayList<>(
                        snapshot.of(cascade, keys.linkedColumns(cascade.child()), referenced, rowsLeft + 1));
                children.addAll(amongRecent(recentByTable.get(cascade.child()), cascade, referenced));
                rowsLeft -= children.size();
                if (rowsLeft < 0) {
                    throw new Abandoned("it reached more than " + MAX_ROWS + " rows");
                }
                children.forEach(child -> child.key(inspection).ifPresent(reached.keys()::add));
                if (inspection.joins().tables().containsKey(cascade.child())) {
                    reached.joinedRows().addAll(children);
                }
                if (cascade.onDelete() == Action.CASCADE) {
                    children.stream().filter(gone::add).forEach(next::add);
                }
            }
            level = next;
        }
        return reached;
    }

    private List<CascadingForeignKey> cascadesFrom(Set<TableName> parents) throws Abandoned {
        List<CascadingForeignKey> cascades = parents.stream()
                .flatMap(parent -> keys.from(parent).stream())
                .filter(cascade -> cascade.onDelete() != Action.NONE)
                .toList();
        for (CascadingForeignKey cascade : cascades) {
            if (!cascade.canBeLookedUp()) {
                throw new Abandoned("a foreign key of " + cascade.child() + " has a type that cannot be looked up");
            }
            if (!cascade.isIndexed()) {
                throw new Abandoned("a foreign key of " + cascade.child() + " has no index that a query may use");
            }
            if (cascade.onDelete() == Action.SET_NULL && isReferredTo(cascade)) {
                throw new Abandoned("the NULL that it sets in " + cascade.child() + " cascades further");
            }
        }
        return cascades;
    }

    private boolean isReferredTo(CascadingForeignKey cascade) {
        return keys.from(cascade.child()).stream()
                .anyMatch(below -> below.onUpdate() != Action.NONE
                        && !Collections.disjoint(below.referenced(), cascade.columns()));
    }

    /** Empty if one is {@code NULL}, which links to nothing. */
    private List<ByteBuffer> cellsOf(LinkedRow row, List<LinkColumn> columns) {
        return requireNonNullElse(row.cellsOf(CascadingForeignKey.names(columns), keys), List.of());
    }

    private List<LinkedRow> amongRecent(
            List<LinkedRow> rows, CascadingForeignKey cascade, List<List<ByteBuffer>> parents) {
        if (rows.isEmpty() || parents.isEmpty()) {
            return List.of();
        }
        Set<List<?>> wanted =
                parents.stream().map(cells -> comparable(cells, cascade)).collect(Collectors.toSet());
        boolean wantsAny = wanted.contains(List.of());
        return rows.stream()
                .filter(row -> {
                    List<ByteBuffer> cells = cellsOf(row, cascade.columns());
                    List<?> own = comparable(cells, cascade);
                    return !cells.isEmpty() && (wantsAny || own.isEmpty() || wanted.contains(own));
                })
                .toList();
    }

    /** Equal wherever the server calls the cells equal. Empty for text beyond ASCII, which may equal any other. */
    private static List<?> comparable(List<ByteBuffer> cells, CascadingForeignKey cascade) {
        List<Object> parts = new ArrayList<>();
        for (int nth = 0; nth < cells.size(); nth++) {
            Object part = cascade.columns().get(nth).isText() ? folded(cells.get(nth)) : cells.get(nth);
            if (part == null) {
                return List.of();
            }
            parts.add(part);
        }
        return parts;
    }

    private static @Nullable String folded(ByteBuffer cell) {
        String text = ISO_8859_1.decode(cell.duplicate()).toString();
        return PLAIN.matchesAllOf(text) ? Ascii.toLowerCase(text).stripTrailing() : null;
    }
}
