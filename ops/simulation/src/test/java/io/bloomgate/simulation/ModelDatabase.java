package io.bloomgate.simulation;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A table and its binlog. A commit is logged first, and becomes visible later, in the order of the log. */
final class ModelDatabase {
    private static final double LONGEST_COMMIT_MILLIS = 100;

    /** {@code born} is the version with which the row was inserted. Versions are never used twice. */
    record Row(long born, long version) {}

    /** How a write shows in the binlog. */
    enum Form {
        ROWS,
        STATEMENT,
        CASCADE
    }

    /** {@code after} has each key's new row, or null where it has none. */
    record Commit(Form form, Map<Long, Row> after) {}

    private record Pending(Commit commit, double due, Runnable onVisible) {}

    final List<Commit> binlog = new ArrayList<>();

    final ModelReplica replica;

    private final World world;
    private final Map<Long, Double> replacedAt = new HashMap<>();
    private final Map<Long, Row> visible = new HashMap<>();
    private final Map<Long, Row> uncommitted = new HashMap<>();
    private final Deque<Pending> pending = new ArrayDeque<>();
    private final List<Runnable> streams = new ArrayList<>();
    private final List<Runnable> blocked = new ArrayList<>();
    private long versions;
    private int purgedUpTo;
    private int tables = 1;

    ModelDatabase(World world) {
        this.world = world;
        for (long key : World.KEYS) {
            if (world.chance(0.5)) {
                visible.put(key, newRow());
            }
        }
        uncommitted.putAll(visible);
        replica = new ModelReplica(world, visible);
    }

    Row committed(long key) {
        return visible.get(key);
    }

    Row uncommitted(long key) {
        return uncommitted.get(key);
    }

    /** When the commit that replaced or deleted this version returned, if one has. */
    double replacedAt(long version) {
        return replacedAt.getOrDefault(version, Double.MAX_VALUE);
    }

    int commitsUnderWay() {
        return pending.size();
    }

    boolean isIdle() {
        return pending.isEmpty();
    }

    void purge() {
        world.trace(() -> "database purges its binlog");
        purgedUpTo = binlog.size();
    }

    boolean isPurged(int position) {
        return position < purgedUpTo;
    }

    /** How many tables the daemons' settings name. */
    int tables() {
        return tables;
    }

    /** Another table joins the filter. Its rows are older than any checkpoint, so the binlog does not bring them. */
    void addTable() {
        tables++;
        for (long key : World.KEYS) {
            if (uncommitted.get(key) == null && !isLocked(key) && replica.applied() == binlog.size()) {
                Row row = newRow();
                uncommitted.put(key, row);
                visible.put(key, row);
                replica.restore(key, row);
            }
        }
    }

    void onLogged(Runnable stream) {
        streams.add(stream);
    }

    /** Inserts the key if it has no row. Otherwise updates its row, deletes it, or moves it to another key. */
    void write(long key, Runnable onVisible) {
        if (isLocked(key)) {
            blocked.add(() -> write(key, onVisible));
            return;
        }
        Row row = uncommitted.get(key);
        long other = world.oneOf(World.KEYS);
        Map<Long, Row> after = new HashMap<>();
        Form form = world.strikes(Fault.STATEMENT_WRITE, 0.15) ? Form.STATEMENT : Form.ROWS;
        if (row == null) {
            after.put(key, newRow());
        } else if (world.chance(0.4)) {
            after.put(key, new Row(row.born(), ++versions));
        } else {
            after.put(key, null);
            if (uncommitted.get(other) == null && !isLocked(other) && world.chance(0.4)) {
                after.put(other, newRow());
            } else if (form == Form.ROWS && world.strikes(Fault.CASCADE, 0.4)) {
                form = Form.CASCADE;
            }
        }
        log(new Commit(form, after), onVisible);
    }

    /** Inserts every key that has no row. */
    void insertAll(Form form) {
        Map<Long, Row> after = new HashMap<>();
        World.KEYS.stream()
                .filter(key -> uncommitted.get(key) == null && !isLocked(key))
                .forEach(key -> after.put(key, newRow()));
        log(new Commit(form, after), () -> {});
    }

    /** InnoDB keeps a row locked until its commit is visible, also while semi-synchronous replication holds that. */
    private boolean isLocked(long key) {
        return pending.stream().anyMatch(each -> each.commit().after().containsKey(key));
    }

    private void log(Commit commit, Runnable onVisible) {
        world.trace(() -> "database logs #" + binlog.size() + " " + commit);
        binlog.add(commit);
        uncommitted.putAll(commit.after());
        replica.receive(commit);
        boolean held = world.strikes(Fault.HELD_COMMIT, 0.15);
        double delay = held ? world.between(300, 1500) : world.between(0.05, LONGEST_COMMIT_MILLIS);
        pending.add(new Pending(commit, world.clock.millis() + delay, onVisible));
        world.clock.after(delay + 0.001, this::showDueCommits);
        streams.forEach(Runnable::run);
    }

    private void showDueCommits() {
        while (!pending.isEmpty() && pending.element().due() <= world.clock.millis()) {
            Pending next = pending.remove();
            world.trace(() -> "database shows " + next.commit());
            next.commit().after().forEach((key, row) -> {
                Row before = visible.put(key, row);
                if (before != null) {
                    replacedAt.put(before.version(), world.clock.millis());
                }
            });
            next.onVisible().run();
        }
        List<Runnable> retried = List.copyOf(blocked);
        blocked.clear();
        retried.forEach(Runnable::run);
    }

    private Row newRow() {
        versions++;
        return new Row(versions, versions);
    }
}
