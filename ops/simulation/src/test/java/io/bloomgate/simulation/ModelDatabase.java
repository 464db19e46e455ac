package io.bloomgate.simulation;

import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Multiset;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.simulation.Table.Row;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/**
 * The {@link Table}s and their binlog. A commit is logged first, and becomes visible later, in the order of the log. An
 * XA transaction's rows are logged when it prepares. It keeps their locks until its commit or rollback, which is logged
 * by itself.
 */
final class ModelDatabase {
    private static final double LONGEST_COMMIT_MILLIS = 100;

    /**
     * What a loader finds for a key. It gets a new {@code version} whenever any of its joined rows changes, and keeps
     * {@code born} for as long as its own row lives.
     */
    record Value(long born, long version) {}

    /**
     * A transaction in the binlog that has yet to finish.
     *
     * @param committed null for DDL, a prepare or a rollback, which show no rows
     * @param values each changed key's new value, or null where it has none
     */
    private record Pending(
            BinlogPosition end,
            Transaction committed,
            Map<RowKey, Value> values,
            boolean isXaCommit,
            double due,
            Runnable then) {}

    final ModelBinlog binlog;
    final ModelReplica replica;

    /** The daemon's look-ups cannot read these. */
    final Multiset<Table> lockedTables = EnumMultiset.create(Table.class);

    private final World world;
    private final Consumer<RowKey> beforeXaShows;

    /** With every commit that is logged. */
    private final Map<RowKey, Row> loggedRows = new LinkedHashMap<>();

    private final Map<RowKey, Row> visibleRows = new LinkedHashMap<>();
    private final Map<RowKey, List<Row>> lastJoined = new HashMap<>();
    private final Map<RowKey, Value> visibleValues = new HashMap<>();
    private final Map<Long, Double> replacedAt = new HashMap<>();
    private final Deque<Pending> pending = new ArrayDeque<>();
    private final List<Transaction> prepared = new ArrayList<>();
    private final List<Transaction> lockHolders = new ArrayList<>();
    private final List<Runnable> streams = new ArrayList<>();
    private final List<Runnable> blocked = new ArrayList<>();
    private BinlogPosition finishedUpTo = ModelBinlog.START;

    /** Whether the server calls the first pending XA commit finished, which it does a moment too early. */
    private boolean isCallingXaFinishedEarly;

    private boolean hasRunXaCommit;
    private int tables = 1;

    /** {@code beforeXaShows} is given each key of an XA commit that is called finished, and is still hidden. */
    ModelDatabase(World world, Consumer<RowKey> beforeXaShows) {
        this.world = world;
        this.beforeXaShows = beforeXaShows;
        binlog = new ModelBinlog(world.isMariaDb);
        replica = new ModelReplica(world);
        Transaction first = new Transaction(world, loggedRows);
        Table.PARENT_IDS.forEach(id -> first.insert(new RowKey(Table.AUTHORS, List.of(id))));
        world.keys.stream()
                .filter(key -> world.chance(world.writesJoinedRows ? 0.8 : 0.5))
                .forEach(first::insert);
        restore(first);
    }

    Value committed(RowKey key) {
        return visibleValues.get(key);
    }

    /** What a {@code READ COMMITTED} query sees. */
    Map<RowKey, Row> committedRows() {
        return new LinkedHashMap<>(visibleRows);
    }

    Map<RowKey, Row> uncommittedRows() {
        Map<RowKey, Row> rows = new LinkedHashMap<>(loggedRows);
        prepared.forEach(transaction -> transaction.applyTo(rows));
        return rows;
    }

    /** When the commit that replaced or deleted this version returned, if one has. */
    double replacedAt(long version) {
        return replacedAt.getOrDefault(version, Double.MAX_VALUE);
    }

    /** As the server reports it. */
    int commitsUnderWay() {
        return pending.size() - (isCallingXaFinishedEarly ? 1 : 0);
    }

    /** As the server reports it. */
    BinlogPosition finishedUpTo() {
        return finishedUpTo;
    }

    boolean hasRunXaCommit() {
        return hasRunXaCommit;
    }

    boolean isIdle() {
        return pending.isEmpty() && prepared.isEmpty();
    }

    void purge() {
        world.trace(() -> "database purges its binlog");
        binlog.purge();
    }

    /** How many tables the daemons' settings name. */
    int tables() {
        return tables;
    }

    /** Another table joins the filters. Its rows are older than any checkpoint, so the binlog does not bring them. */
    void addTable() {
        tables++;
        if (isIdle() && replica.applied().equals(binlog.end())) {
            Transaction older = new Transaction(world, loggedRows);
            world.keys.forEach(older::insert);
            restore(older);
        }
    }

    private void restore(Transaction unlogged) {
        Map<RowKey, Value> values = commit(unlogged);
        show(unlogged, values);
        replica.restore(values);
    }

    void onLogged(Runnable stream) {
        streams.add(stream);
    }

    /** Runs {@code then} once the writes are visible, or rolled back. */
    void write(Consumer<Transaction> writes, Runnable then) {
        write(writes, world.strikes(Fault.STATEMENT_WRITE, 0.15), world.strikes(Fault.XA, 0.5), then);
    }

    void write(Consumer<Transaction> writes, boolean asStatements, boolean isXa, Runnable then) {
        Transaction transaction = new Transaction(world, loggedRows);
        writes.accept(transaction);
        if (lockHolders.stream().anyMatch(transaction::waitsFor)) {
            blocked.add(() -> write(writes, asStatements, isXa, then));
            return;
        }
        if (transaction.changes.isEmpty()) {
            then.run();
            return;
        }
        // InnoDB keeps a row locked until its commit is visible, also while semi-synchronous replication holds that.
        lockHolders.add(transaction);
        Runnable unlock = () -> {
            lockHolders.remove(transaction);
            then.run();
        };
        if (isXa) {
            prepare(transaction, asStatements, unlock);
        } else {
            binlog.commit(transaction, asStatements);
            logged("commit " + transaction, transaction, false, unlock);
        }
    }

    private void prepare(Transaction transaction, boolean asStatements, Runnable then) {
        String xid = "X'%04x',X'',1".formatted(world.newVersion());
        Runnable decide = () -> {
            boolean commits = world.chance(0.75);
            String sql = (commits ? "XA COMMIT " : "XA ROLLBACK ") + xid;
            world.seen.add(commits ? Seen.XA_COMMIT : Seen.XA_ROLLBACK);
            prepared.remove(transaction);
            binlog.statement(sql);
            logged(sql, commits ? transaction : null, commits, then);
        };
        prepared.add(transaction);
        binlog.prepare(xid, transaction, asStatements);
        double undecided = world.chance(0.3) ? world.between(1, 300) : world.between(300, 2000);
        logged("XA PREPARE " + xid + " " + transaction, null, false, () -> world.clock.after(undecided, decide));
    }

    /** Runs DDL that the stream must follow, once no transaction holds a metadata lock. */
    void alter(Table table) {
        if (!lockHolders.isEmpty()) {
            blocked.add(() -> alter(table));
        } else if (world.chance(0.5)) {
            binlog.moveColumns(table);
            logged("DDL that moves the columns of " + table, null, false, () -> {});
        } else {
            binlog.statement("ALTER TABLE " + table.name.table() + " ADD INDEX (version)");
            logged("DDL that indexes " + table, null, false, () -> {});
        }
    }

    private void logged(String what, Transaction committed, boolean isXaCommit, Runnable then) {
        BinlogPosition end = binlog.end();
        Map<RowKey, Value> values = committed == null ? Map.of() : commit(committed);
        world.trace(() -> "database logs up to " + end.offset() + ": " + what + " -> " + values);
        replica.receive(values, end);
        boolean held = world.strikes(Fault.HELD_COMMIT, 0.15);
        double delay = held ? world.between(300, 1500) : world.between(0.05, LONGEST_COMMIT_MILLIS);
        hasRunXaCommit |= isXaCommit;
        pending.add(new Pending(end, committed, values, isXaCommit, world.clock.millis() + delay, then));
        world.clock.after(delay + 0.001, this::finishDueCommits);
        streams.forEach(Runnable::run);
    }

    /** Returns the values that it changes. */
    private Map<RowKey, Value> commit(Transaction transaction) {
        transaction.applyTo(loggedRows);
        Map<RowKey, Value> changed = new LinkedHashMap<>();
        for (RowKey key : world.keys) {
            List<Row> joined = Filter.of(key).joinedRows(key, loggedRows);
            if (!joined.equals(lastJoined.getOrDefault(key, List.of()))) {
                lastJoined.put(key, joined);
                changed.put(
                        key, joined.isEmpty() ? null : new Value(joined.get(0).born(), world.newVersion()));
            }
        }
        return changed;
    }

    private void finishDueCommits() {
        while (!isCallingXaFinishedEarly
                && !pending.isEmpty()
                && pending.element().due() <= world.clock.millis()) {
            finishedUpTo = pending.element().end();
            if (pending.element().isXaCommit()) {
                isCallingXaFinishedEarly = true;
                double early = world.between(10, 0.9 * World.SETTLE_WINDOW.toMillis());
                Set<RowKey> hidden = pending.element().values().keySet();
                world.clock.after(0.8 * early, () -> hidden.forEach(beforeXaShows));
                world.clock.after(early, () -> {
                    isCallingXaFinishedEarly = false;
                    finish(pending.remove());
                    finishDueCommits();
                });
            } else {
                finish(pending.remove());
            }
        }
        List<Runnable> retried = List.copyOf(blocked);
        blocked.clear();
        retried.forEach(Runnable::run);
    }

    private void finish(Pending next) {
        world.trace(() -> "database shows up to " + next.end().offset());
        if (next.committed() != null) {
            show(next.committed(), next.values());
        }
        next.then().run();
    }

    private void show(Transaction transaction, Map<RowKey, Value> values) {
        transaction.applyTo(visibleRows);
        values.forEach((key, value) -> {
            Value before = visibleValues.put(key, value);
            if (before != null) {
                replacedAt.put(before.version(), world.clock.millis());
            }
        });
    }
}
