package io.bloomgate.daemon.source.dependents;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Iterables;
import com.google.common.collect.SetMultimap;
import com.google.common.graph.Traverser;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.filter.Checkpoint;
import io.bloomgate.daemon.source.schema.LinkColumn;
import io.bloomgate.format.KeyHash;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Finds the keys of one filter that a batch of changed rows reaches, through joins and cascades of any depth.
 *
 * <p>It is a work list. For each {@link Link} it holds the values that have yet to be looked up. Each row that a
 * look-up finds gives a key, or values for the next links, or both. A link leaves the list only when its look-up has
 * succeeded, so a search that meets a locked table can go on later from where it was.
 *
 * <p>If the keys cannot all be found, the search is <i>abandoned</i>, and all of the filter's entries must be cleared.
 */
public final class DependentSearch {
    /** The most values that may wait, and the most rows that they may reach. */
    public static final int MAX_ROWS = 50_000;

    private final LinkGraph graph;
    private final TableName firstChanged;
    private final Checkpoint before;
    private final Map<Link, Set<List<ByteBuffer>>> waiting = new LinkedHashMap<>();
    private final Set<KeyHash> keys = new HashSet<>();
    private int valueCount;
    private long heapBytes;
    private @Nullable Checkpoint beforeDeletes;
    private @Nullable String whyAbandoned;

    /** {@code before}: a place in the binlog before all changes that will be added. */
    public DependentSearch(LinkGraph graph, TableName firstChanged, Checkpoint before) {
        this.graph = graph;
        this.firstChanged = firstChanged;
        this.before = before;
    }

    /** Notes that the link must be followed from a row that changed after this place in the binlog. */
    public void add(Link link, LinkedRow row, Checkpoint place) {
        if (link.kind == Link.Kind.CASCADE) {
            noteDeletesAfter(place);
        }
        add(link, row);
    }

    private void noteDeletesAfter(Checkpoint place) {
        if (!needs(Link.Kind.CASCADE)) {
            beforeDeletes = place;
        }
    }

    private void add(Link link, LinkedRow row) {
        if (!link.needsLookUp()) {
            graph.keyNamedBy(row, link).ifPresent(keys::add);
        } else if (link.obstacle != null) {
            abandon(link.obstacle);
        } else {
            Optional.ofNullable(graph.valuesOf(row, link)).ifPresent(values -> add(link, List.of(values)));
        }
    }

    /** Takes over the work of a search for later changes. */
    public void addAll(DependentSearch later) {
        Optional.ofNullable(later.beforeDeletes).ifPresent(this::noteDeletesAfter);
        later.waiting.forEach(this::add);
        if (later.whyAbandoned != null) {
            abandon(later.whyAbandoned);
        }
    }

    private void add(Link link, Collection<List<ByteBuffer>> more) {
        Set<List<ByteBuffer>> values = waiting.computeIfAbsent(link, unused -> new LinkedHashSet<>());
        for (List<ByteBuffer> cells : more) {
            if (whyAbandoned == null && values.add(cells)) {
                valueCount++;
                heapBytes += LinkedRow.heapBytes(cells);
            }
        }
    }

    /** Abandons the search if more values wait than its limits allow. */
    public void limitTo(long maxBytes) {
        if (valueCount > MAX_ROWS || heapBytes > maxBytes) {
            abandon("too many rows were changed at once");
        }
    }

    /** The links stay in the list, since they tell which tables must be readable before the entries are cleared. */
    public void abandon(String reason) {
        whyAbandoned = requireNonNullElse(whyAbandoned, reason);
        waiting.replaceAll((link, values) -> new LinkedHashSet<>());
    }

    /** Follows all waiting links of one kind, and those of that kind that they lead to. */
    public void run(Link.Kind kind, RowQuery.Source source) throws SQLException {
        // Foreign keys may form a cycle.
        SetMultimap<Link, LinkedRow> followed = HashMultimap.create();
        for (Link link = nextOf(kind); link != null; link = nextOf(kind)) {
            List<LinkedRow> found = new ArrayList<>();
            for (Map.Entry<TableName, List<LinkColumn>> table : link.to.entrySet()) {
                found.addAll(source.rows(new RowQuery(
                        table.getKey(),
                        table.getValue(),
                        ImmutableSet.copyOf(requireNonNull(waiting.get(link))),
                        graph.linkedColumns(table.getKey()))));
                if (followed.size() + found.size() > MAX_ROWS) {
                    abandon("it reached more than " + MAX_ROWS + " rows");
                    return;
                }
            }
            remove(link);
            for (LinkedRow row : found) {
                if (followed.put(link, row)) {
                    follow(link, row);
                }
            }
        }
    }

    private void remove(Link link) {
        for (List<ByteBuffer> cells : requireNonNull(waiting.remove(link))) {
            valueCount--;
            heapBytes -= LinkedRow.heapBytes(cells);
        }
    }

    private void follow(Link link, LinkedRow found) {
        if (link.reachesKeys) {
            graph.keyOf(found).ifPresent(keys::add);
        }
        link.onward.forEach(next -> add(next, found));
    }

    private @Nullable Link nextOf(Link.Kind kind) {
        return whyAbandoned != null ? null : Iterables.find(waiting.keySet(), link -> link.kind == kind, null);
    }

    /** Whether {@link #run} has anything to look up for this kind of link. */
    public boolean needs(Link.Kind kind) {
        return nextOf(kind) != null;
    }

    /** Every table that {@link #run} could read for this kind of link. */
    public Set<TableName> tablesToRead(Link.Kind kind) {
        Predicate<Link> isLookedUp = link -> link.kind == kind && link.needsLookUp();
        Set<TableName> tables = new LinkedHashSet<>();
        Traverser.<Link>forGraph(link -> Iterables.filter(link.onward, isLookedUp::test))
                .breadthFirst(Iterables.filter(waiting.keySet(), isLookedUp::test))
                .forEach(link -> tables.addAll(link.to.keySet()));
        return tables;
    }

    /** Returns the keys that have been found since the last call. */
    public List<KeyHash> takeKeys() {
        List<KeyHash> found = List.copyOf(keys);
        keys.clear();
        return found;
    }

    /** Whether it has found all its keys, or has been abandoned. */
    public boolean isOver() {
        return whyAbandoned != null || waiting.isEmpty();
    }

    /** Why the filter's entries must be cleared, if they must. */
    public Optional<String> failure() {
        return Optional.ofNullable(whyAbandoned)
                .map(reason -> "a change to " + firstChanged + " reaches other rows, and " + reason);
    }

    public Checkpoint before() {
        return before;
    }

    /** Whether any of its changes is a delete that may have cascaded. */
    boolean hasCascades() {
        return beforeDeletes != null;
    }

    /** Returns the latest position from which a snapshot still shows the children that have yet to be found. */
    BinlogPosition beforeDeletes() {
        return requireNonNullElse(beforeDeletes, before).position();
    }
}
