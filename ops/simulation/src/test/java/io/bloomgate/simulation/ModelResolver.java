package io.bloomgate.simulation;

import com.google.common.collect.ImmutableListMultimap;
import com.google.common.collect.Lists;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.source.dependents.DependentSearch;
import io.bloomgate.daemon.source.dependents.Link;
import io.bloomgate.daemon.source.dependents.LinkedRow;
import io.bloomgate.daemon.source.dependents.RecentRows;
import io.bloomgate.daemon.source.dependents.RowQuery;
import io.bloomgate.daemon.source.dependents.Snapshots;
import io.bloomgate.daemon.source.dispatch.EventDispatcher;
import io.bloomgate.daemon.source.dispatch.FilterStep;
import io.bloomgate.daemon.source.dispatch.Subscription;
import io.bloomgate.daemon.source.schema.LinkColumn;
import io.bloomgate.format.IntegerKey;
import io.bloomgate.simulation.Table.Row;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Runs the real {@link DependentSearch}es and {@link Snapshots} on the {@link ModelDatabase}, in rounds like those of
 * the daemon's {@code DependentsResolver}. That blocks on its look-ups. Here each read is a step of its own, so
 * commits, events and faults fall between any two.
 */
final class ModelResolver {
    private static final double PAUSE_MILLIS = 10;
    private static final double INTERVAL_MILLIS = 200;

    private final World world;
    private final Node node;
    private final ModelDatabase database;
    private final Mutation mutation;
    private final EventDispatcher dispatcher;
    private final Runnable failSession;
    private final Snapshots snapshots;

    /** The searches of this round that have yet to be given back. */
    private final Deque<Map.Entry<Subscription, DependentSearch>> round = new ArrayDeque<>();

    private long visible;
    private boolean isWanted;
    private boolean isBusy;

    ModelResolver(
            World world,
            Node node,
            ModelDatabase database,
            Mutation mutation,
            EventDispatcher dispatcher,
            Runnable failSession) {
        this.world = world;
        this.node = node;
        this.database = database;
        this.mutation = mutation;
        this.dispatcher = dispatcher;
        this.failSession = failSession;
        snapshots = new Snapshots(SnapshotConnection::new, Throwable::toString, node.ticker());
        node.after(world.between(10, INTERVAL_MILLIS), this::wakeAtIntervals);
    }

    private void wakeAtIntervals() {
        wake();
        node.after(INTERVAL_MILLIS, this::wakeAtIntervals);
    }

    void wake() {
        isWanted = true;
        if (!isBusy) {
            isBusy = true;
            node.after(world.between(0.05, 5), this::beginRound);
        }
    }

    private void beginRound() {
        isWanted = false;
        boolean maySearchSnapshots =
                snapshots.maySearch(dispatcher.progress().reached().position());
        visible = dispatcher.visibility().visible();
        round.addAll(dispatcher.takeSearches().entrySet());
        round.forEach(search -> mutation.tamperWith(search.getKey().dependents()));
        if (maySearchSnapshots) {
            searchSnapshots();
        } else {
            searchNext();
        }
    }

    private void searchSnapshots() {
        Map<DependentSearch, RecentRows.Copy> ready = new LinkedHashMap<>();
        List<DependentSearch> blocked = new ArrayList<>();
        for (Map.Entry<Subscription, DependentSearch> each : round) {
            DependentSearch search = each.getValue();
            if (search.needs(Link.Kind.CASCADE) && isLocked(search, Link.Kind.CASCADE)) {
                blocked.add(search);
            } else if (search.needs(Link.Kind.CASCADE)) {
                RecentRows.Copy recent = dispatcher.recentRowsOf(each.getKey());
                ready.put(
                        search,
                        mutation == Mutation.NO_RECENT_ROWS
                                ? new RecentRows.Copy(ImmutableListMultimap.of(), recent.completeSince())
                                : recent);
            }
        }
        Runnable searching = () -> {
            ready.forEach(snapshots::search);
            snapshots.endRound(blocked, visible);
            searchNext();
        };
        if (ready.isEmpty()) {
            searching.run();
        } else {
            // No commit changes a snapshot, so one step will do for all of its look-ups.
            ask(searching);
        }
    }

    private void searchNext() {
        if (round.isEmpty()) {
            endRound();
        } else if (isLocked(round.element().getValue(), Link.Kind.JOIN)) {
            putBack(true);
        } else {
            followJoins(round.element().getValue(), new ArrayDeque<>());
        }
    }

    /** A search goes on from where a look-up has failed. So each look-up fails once, and is answered a step later. */
    private void followJoins(DependentSearch search, Deque<Collection<LinkedRow>> answers) {
        boolean hasLookedUp = !answers.isEmpty();
        try {
            search.run(Link.Kind.JOIN, query -> {
                if (answers.isEmpty()) {
                    lookUp(search, query, hasLookedUp);
                    throw new SQLException("The answer comes later.");
                }
                return answers.remove();
            });
        } catch (SQLException awaitsAnswer) {
            return;
        }
        if (isLocked(search, Link.Kind.CASCADE)) {
            putBack(true);
        } else if (!search.isOver()) {
            putBack(false);
        } else {
            ask(() -> finish(search));
        }
    }

    private void lookUp(DependentSearch search, RowQuery query, boolean followsAnother) {
        BinlogPosition endBefore = database.binlog.end();
        Table table = Table.named(query.table());
        ask(() -> {
            if (followsAnother && endBefore.isBefore(database.binlog.end())) {
                world.seen.add(Seen.COMMIT_BETWEEN_TWO_LOOK_UPS);
            }
            Set<LinkedRow> found = new LinkedHashSet<>(select(query, database.uncommittedRows()));
            ask(() -> {
                if (database.lockedTables.contains(table)) {
                    putBack(true);
                    return;
                }
                if (world.strikes(Fault.FAILED_LOOK_UP, 0.15)) {
                    search.abandon("those could not be looked up");
                }
                found.addAll(select(query, database.committedRows()));
                if (mutation == Mutation.NO_JOIN_TO_A_COMPOSITE_KEY && table == Table.DRAFTS) {
                    found.clear();
                }
                world.trace(() -> node + " finds " + found.size() + " joined rows in " + table);
                followJoins(search, new ArrayDeque<>(List.of(found)));
            });
        });
    }

    private void finish(DependentSearch search) {
        BinlogPosition end =
                mutation == Mutation.NO_WAIT_FOR_LATER_CHANGES ? search.before().position() : database.binlog.end();
        world.trace(() -> node + " ends a search at " + end.offset() + ": " + search.failure());
        world.seen.add(search.failure().isPresent() ? Seen.ABANDONED_SEARCH : Seen.FINISHED_SEARCH);
        Subscription subscription = round.element().getKey();
        giveBack(() -> subscription.dependents().finish(search, end));
    }

    private void putBack(boolean isBlocked) {
        world.trace(() -> node + " puts a search back" + (isBlocked ? ", blocked" : ""));
        if (isBlocked) {
            world.seen.add(Seen.BLOCKED_SEARCH);
        }
        Map.Entry<Subscription, DependentSearch> search = round.element();
        giveBack(() -> search.getKey().dependents().putBack(search.getValue(), isBlocked));
    }

    private void giveBack(FilterStep outcome) {
        node.after(world.between(0.05, 5), () -> {
            Subscription subscription = round.remove().getKey();
            ModelSink.run(() -> dispatcher.answer(subscription, outcome));
            searchNext();
        });
    }

    private void endRound() {
        if (dispatcher.looksUp(Link.Kind.CASCADE)) {
            snapshots.openMissing(visible);
        } else {
            snapshots.close();
        }
        dispatcher.dropRowsBefore(snapshots.allHaveUpTo().orElse(visible));
        node.after(PAUSE_MILLIS, () -> {
            isBusy = false;
            if (isWanted) {
                wake();
            }
        });
    }

    /** Runs a statement after its way to the server, unless the session ends first. */
    private void ask(Runnable statement) {
        double delay = world.strikes(Fault.SLOW_LOOK_UP, 0.2) ? world.between(30, 600) : world.between(0.2, 30);
        node.after(delay, world.strikes(Fault.BROKEN_SEARCH, 0.05) ? failSession : statement);
    }

    private boolean isLocked(DependentSearch search, Link.Kind kind) {
        return !database.lockedTables.isEmpty()
                && search.tablesToRead(kind).stream().map(Table::named).anyMatch(database.lockedTables::contains);
    }

    private static List<LinkedRow> select(RowQuery query, Map<RowKey, Row> rows) {
        return rows.values().stream()
                .filter(row -> row.key().table().name.equals(query.table())
                        && query.values().contains(cells(row, query.columns())))
                .map(row -> new LinkedRow(query.table(), cells(row, query.selected())))
                .toList();
    }

    private static List<ByteBuffer> cells(Row row, List<LinkColumn> columns) {
        return List.copyOf(
                Lists.transform(columns, column -> ByteBuffer.wrap(IntegerKey.encode(row.cell(column.name())))));
    }

    private final class SnapshotConnection implements Snapshots.Connection {
        private Map<RowKey, Row> rows;
        private boolean isSearched;
        private boolean isLost;

        @Override
        public BinlogPosition takeSnapshot() throws SQLException {
            checkConnected();
            rows = database.committedRows();
            isSearched = false;
            return mutation == Mutation.NO_CHECK_FOR_A_LATE_SNAPSHOT ? ModelBinlog.START : database.binlog.end();
        }

        @Override
        public List<LinkedRow> rows(RowQuery query) throws SQLException {
            isSearched = true;
            checkConnected();
            world.seen.add(Seen.SEARCHED_CASCADE);
            return select(query, rows);
        }

        private void checkConnected() throws SQLException {
            isLost |= world.strikes(Fault.LOST_SNAPSHOT, 0.15);
            if (isLost) {
                throw new SQLException("The server has closed the connection.");
            }
        }

        @Override
        public boolean isSearched() {
            return isSearched;
        }

        @Override
        public void close() {
            isLost = true;
        }
    }
}
