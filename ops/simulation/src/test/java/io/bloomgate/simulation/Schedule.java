package io.bloomgate.simulation;

import com.google.common.base.Throwables;
import com.google.common.collect.Lists;
import io.bloomgate.format.Layout;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * One run, decided wholly by its seed. Two readers, two daemons and a writer go through a storm of faults. Then the
 * faults end, and once a daemon vouches again and unsettled values have expired, every key must read as it is.
 */
final class Schedule {
    private static final double STORM_MILLIS = 2500;
    private static final double RECOVERY_LIMIT_MILLIS = 20_000;

    final World world;
    final Promises promises;

    private final Clock clock;
    private final Mutation mutation;
    private final Keyspace redis;
    private final Network network;
    private final ModelDatabase database;
    private final List<ModelReader> readers = new ArrayList<>();
    private final List<ModelDaemon> daemons = new ArrayList<>();
    private Set<Fault> onlyFaults = Set.of();
    private int started;
    private int faultsInForce;

    /** {@code scripts} must be the mutation's, and {@code trace} may be null. */
    Schedule(long seed, Mutation mutation, LuaScripts scripts, Consumer<String> trace) {
        this.mutation = mutation;
        world = new World(seed, trace);
        clock = world.clock;
        promises = new Promises(world);
        redis = new Keyspace(clock);
        network = new Network(world, scripts, redis, promises);
        database = new ModelDatabase(world, this::read);
    }

    /** With none, the dice choose the faults. */
    Schedule allowingOnly(Set<Fault> faults) {
        onlyFaults = faults;
        return this;
    }

    Schedule run() {
        try {
            storm();
            if (recover()) {
                audit();
            }
        } catch (RuntimeException e) {
            promises.broken(Promise.NO_SURPRISE, Throwables.getStackTraceAsString(e));
        }
        return this;
    }

    private void storm() {
        for (int i = 0; i < 2; i++) {
            readers.add(newReader());
            daemons.add(newDaemon());
        }
        // Most storms hit a warm cache, whose entries outlive the run unless they are evicted.
        if (world.chance(0.7)) {
            clock.runFor(2.0 * World.SETTLE_WINDOW.toMillis());
            world.keys.forEach(this::read);
        }
        double share = world.between(0.08, 0.7);
        if (world.chance(0.25)) {
            clock.runFor(world.between(500, 900));
            Downtime downtime = world.oneOf(List.of(Downtime.values()));
            restartAll(downtime);
            // Often with a look before the storm, whose writes and rebuilds would hide what the new leader took over.
            if (world.chance(0.7) && await("a new leader", () -> faultsInForce == 0 && isQuiet())) {
                world.keys.forEach(this::read);
                clock.runFor(200);
                if (downtime == Downtime.PREPARED_XA) {
                    audit();
                }
            }
        }
        for (Fault fault : Fault.values()) {
            if (onlyFaults.isEmpty() ? world.chance(share) : onlyFaults.contains(fault)) {
                world.allowed.add(fault);
                for (int times = world.random.nextInt(1, 3); times > 0; times--) {
                    sometime(() -> inject(fault));
                }
            }
        }
        for (int i = world.writesJoinedRows ? 2 : 0; i < 6; i++) {
            sometime(this::burst);
        }
        if (world.writesJoinedRows) {
            sometime(this::cutALink);
            sometime(world.chance(0.5) ? this::cutALink : this::deleteANewParent);
        }
        clock.runFor(STORM_MILLIS);
    }

    /** Reads of one key crowd around a write to its value, and follow straight on the commit. */
    private void burst() {
        RowKey key = world.oneOf(world.keys);
        for (int reads = world.random.nextInt(1, 4); reads > 0; reads--) {
            clock.after(world.between(0.1, 150), () -> read(key));
        }
        if (world.allowed.contains(Fault.XA)) {
            clock.after(world.between(200, 900), () -> read(key));
        }
        if (world.chance(0.7)) {
            clock.after(world.between(0.1, 100), () -> {
                List<RowKey> rows = joinedRows(key);
                RowKey row = world.writesJoinedRows && !rows.isEmpty() ? world.oneOf(rows) : key;
                database.write(transaction -> transaction.change(row), () -> readTwice(key));
            });
        }
    }

    /** The farthest row of a cached value changes. While its keys are sought, a link on the way to it is cut. */
    private void cutALink() {
        RowKey key = world.oneOf(world.keys);
        read(key);
        clock.after(world.between(100, 300), () -> {
            List<RowKey> rows = joinedRows(key);
            if (rows.size() < 2) {
                return;
            }
            RowKey cut = world.oneOf(rows.subList(0, rows.size() - 1));
            Consumer<Transaction> cutting = world.chance(0.2)
                    ? transaction -> transaction.deleteAParent(cut)
                    : transaction -> transaction.relink(cut);
            database.write(transaction -> transaction.update(rows.get(rows.size() - 1)), () -> {
                awakeReaders().forEach(reader -> reader.get(key, world.hasStrictReads));
                clock.after(world.between(2, 20), () -> database.write(cutting, () -> readTwice(key)));
            });
        });
    }

    /** A row gets a new parent, is cached, and then goes with that parent. */
    private void deleteANewParent() {
        RowKey key = world.oneOf(world.keys);
        Consumer<Transaction> adopting = transaction -> {
            transaction.relink(key);
            transaction.insert(key);
        };
        database.write(adopting, () -> {
            clock.after(world.between(150, 300), () -> read(key));
            clock.after(
                    world.between(300, 500),
                    () -> database.write(transaction -> transaction.deleteAParent(key), () -> readTwice(key)));
        });
    }

    private List<RowKey> joinedRows(RowKey key) {
        return Lists.transform(Filter.of(key).joinedRows(key, database.committedRows()), Table.Row::key);
    }

    /** Follows straight on a commit, or on its announcement. */
    private void readTwice(RowKey key) {
        if (world.hasAnnouncements) {
            awakeReader().announce(() -> {
                awakeReaders().forEach(reader -> reader.get(key, false));
                clock.after(world.between(1, 400), () -> read(key));
            });
            return;
        }
        read(key);
        clock.after(world.between(1, 400), () -> read(key));
    }

    private void insertAll(boolean asStatements) {
        database.write(transaction -> world.keys.forEach(transaction::insert), asStatements, false, () -> {});
    }

    /** At most one reader is frozen at a time. */
    private List<ModelReader> awakeReaders() {
        return readers.stream().filter(reader -> reader.node.isRunning()).toList();
    }

    private ModelReader awakeReader() {
        return world.oneOf(awakeReaders());
    }

    /** Both readers get a value into their memory, and then its row is updated. */
    private void updateACachedRow(Consumer<RowKey> before, Consumer<RowKey> after) {
        RowKey key = world.oneOf(world.keys);
        for (double delay : List.of(0.0, 100.0)) {
            clock.after(delay, () -> awakeReaders().forEach(reader -> reader.get(key, false)));
        }
        lasting(world.between(120, 200), () -> {
            before.accept(key);
            database.write(transaction -> transaction.update(key), () -> after.accept(key));
        });
    }

    /** A reader sleeps through a write, and reads before it has heard of anything. */
    private void freezeAReader() {
        updateACachedRow(
                key -> {
                    if (awakeReaders().size() < 2) {
                        return;
                    }
                    ModelReader reader = awakeReader();
                    world.struck(Fault.READER_FREEZE);
                    reader.node.freeze();
                    lasting(world.between(50, 1500), () -> {
                        promises.disturbedAll();
                        promises.marked();
                        reader.node.thaw();
                        awakeReaders().forEach(each -> each.get(key, false));
                    });
                },
                this::readTwice);
    }

    /** A reader misses an eviction with its round, and hears the next round. Its lease may be lost meanwhile. */
    private void missARound() {
        Node reader = awakeReader().node;
        updateACachedRow(
                key -> {
                    world.struck(Fault.MISSED_ROUND);
                    network.deaf.add(reader);
                    lasting(world.between(30, 100), () -> {
                        network.deaf.remove(reader);
                        readTwice(key);
                    });
                    if (world.chance(0.3)) {
                        loseData(Fault.EVICTION, () -> redis.call("DEL", Layout.marks(Layout.DEFAULT_PREFIX)));
                    }
                },
                this::readTwice);
    }

    /** A failover just after a write loses its evictions, its mark and the readers' leases. */
    private void failOver() {
        Runnable restore = redis.snapshot("");
        Consumer<RowKey> freezeTheDaemon = key -> {
            if (world.chance(0.5)) {
                leaders().forEach(leader -> injectInto(leader, Fault.DAEMON_FREEZE));
            }
        };
        lasting(
                world.between(200, 600),
                () -> updateACachedRow(freezeTheDaemon, key -> {
                    if (world.chance(0.5)) {
                        readTwice(key);
                    }
                    lasting(world.between(1, 100), () -> {
                        world.struck(Fault.FAILOVER);
                        rollBackAll(restore);
                        clock.after(world.between(0.1, 20), () -> readTwice(key));
                    });
                }));
    }

    /** The readers notice first, since they must connect to the new server. */
    private void rollBackAll(Runnable restore) {
        network.failOver();
        clock.after(0, () -> loseData(Fault.ROLLBACK, restore));
    }

    private void read(RowKey key) {
        ModelReader reader = awakeReader();
        if (world.hasStrictReads && world.chance(0.08)) {
            reader.sync();
        }
        if (world.hasSnapshots && world.chance(0.3)) {
            reader.getInSnapshot(key);
        } else {
            reader.get(key, world.hasStrictReads && world.chance(0.5));
        }
    }

    private void inject(Fault fault) {
        ModelDaemon leader = leaders().stream().findFirst().orElse(null);
        switch (fault) {
            case FLUSH -> loseData(fault, redis::flush);
            case EVICTION -> {
                if (!redis.keys().isEmpty()) {
                    loseData(fault, () -> redis.call("DEL", world.oneOf(redis.keys())));
                }
            }
            case ROLLBACK -> {
                Filter filter = world.oneOf(world.filters);
                String state = filter.layout().state(world.oneOf(filter.partitions));
                boolean isWhole = world.chance(0.3);
                Runnable restore = redis.snapshot(isWhole ? "" : state.substring(0, state.indexOf('}') + 1));
                lasting(world.between(10, 1500), isWhole ? () -> rollBackAll(restore) : () -> loseData(fault, restore));
            }
            case UNREACHABLE_REPLICA -> {
                world.struck(fault);
                database.replica.isReachable = false;
                double outage = world.between(100, 1500);
                lasting(outage, () -> database.replica.isReachable = true);
                if (world.hasReplica && world.chance(0.3)) {
                    // It comes back without a change that was made meanwhile.
                    RowKey key = world.oneOf(world.keys);
                    database.replica.stallFor(outage + 800);
                    database.write(transaction -> transaction.update(key), () -> {});
                    lasting(outage + 500, () -> read(key));
                }
            }
            case LOCKED_TABLE -> {
                world.struck(fault);
                lock(world.oneOf(List.of(Table.AUTHORS, Table.POSTS, Table.DRAFTS)), world.between(100, 2000));
            }
            case DDL -> {
                world.struck(fault);
                database.alter(world.oneOf(List.of(Table.values())));
            }
            case READER_FREEZE -> freezeAReader();
            case MISSED_ROUND -> missARound();
            case FAILOVER -> failOver();
            case READER_CRASH -> {
                world.struck(fault);
                readers.remove(world.random.nextInt(readers.size())).node.kill();
                readers.add(newReader());
            }
            default -> {
                if (leader != null) {
                    injectInto(leader, fault);
                }
            }
        }
    }

    private void lock(Table table, double millis) {
        database.lockedTables.add(table);
        lasting(millis, () -> database.lockedTables.remove(table));
    }

    /** Every daemon dies, so the next leader has only what Redis holds. */
    private void restartAll(Downtime downtime) {
        world.trace(() -> "DOWNTIME " + downtime);
        world.downtimes.add(downtime);
        int partition = world.oneOf(Filter.POSTS.partitions);
        String state = Filter.POSTS.layout().state(partition);
        Runnable rollBack = redis.snapshot(state.substring(0, state.indexOf('}') + 1));
        switch (downtime) {
            case ROLLED_BACK_PARTITION, WITHDRAWN_TRUST -> {
                boolean statements = downtime == Downtime.WITHDRAWN_TRUST;
                world.allowed.add(Fault.SLOW_SCAN);
                insertAll(statements);
                // Until the checkpoints in Redis are past those rows.
                clock.runFor(world.between(400, 700));
            }
            case PREPARED_XA -> {
                RowKey key = world.oneOf(world.oneOf(world.filters).keys);
                lock(key.table() == Table.POSTS ? Table.DRAFTS : Table.POSTS, 500);
                database.write(transaction -> transaction.update(new RowKey(Table.AUTHORS, List.of(1L))), () -> {});
                clock.runFor(50);
                database.write(transaction -> transaction.update(key), false, true, () -> {});
                clock.after(world.between(300, 400), () -> read(key));
                clock.runFor(450);
            }
            case UNFINISHED_SWITCH -> {
                leaders().forEach(leader -> leader.term().rebuild());
                clock.runUntil(this::hasTwoGenerations, 500);
                if (world.chance(0.8)) {
                    // As if one partition's upload had kept failing, while the other went on.
                    clock.runFor(50);
                    loseData(Fault.ROLLBACK, rollBack);
                }
            }
            default -> {}
        }
        for (ModelDaemon daemon : daemons) {
            daemon.node.kill();
            lasting(world.between(10, 1000), () -> daemons.add(newDaemon()));
        }
        daemons.clear();
        switch (downtime) {
            case LOST_SEGMENT ->
                loseData(
                        Fault.EVICTION,
                        () -> redis.call("DEL", Filter.POSTS.layout().segment(partition, 0)));
            case ROLLED_BACK_PARTITION -> loseData(Fault.ROLLBACK, rollBack);
            case NEW_SETTINGS -> database.addTable();
            case PURGED_BINLOG -> {
                insertAll(false);
                database.purge();
            }
            default -> burst();
        }
    }

    private boolean hasTwoGenerations() {
        return Filter.POSTS.partitions.stream()
                        .map(partition ->
                                redis.call("HGET", Filter.POSTS.layout().state(partition), "generation"))
                        .distinct()
                        .count()
                > 1;
    }

    private void injectInto(ModelDaemon leader, Fault fault) {
        switch (fault) {
            case DAEMON_CRASH -> {
                leader.node.kill();
                daemons.remove(leader);
                lasting(world.between(10, 1000), () -> daemons.add(newDaemon()));
            }
            case DAEMON_FREEZE -> {
                leader.node.freeze();
                lasting(world.between(200, 2500), () -> {
                    if (!leaders().isEmpty()) {
                        world.seen.add(Seen.TWO_LEADERS);
                    }
                    world.trace(() -> leader.node + " wakes");
                    leader.node.thaw();
                    burst();
                });
            }
            case BROKEN_STREAM -> world.oneOf(daemons).stream.fail();
            case REBUILD -> leader.term().rebuild();
            default -> {
                // The rest strike by chance, where they apply.
                return;
            }
        }
        world.struck(fault);
    }

    private void loseData(Fault fault, Runnable loss) {
        world.struck(fault);
        loss.run();
        promises.disturbedAll();
        if (fault == Fault.ROLLBACK) {
            promises.rolledBack();
        }
        read(world.oneOf(world.keys));
    }

    private boolean recover() {
        await("the faults to end", () -> faultsInForce == 0);
        world.allowed.clear();
        world.trace(() -> "the faults have ended");
        // Long enough for the last burst and the latest command, and for each daemon to learn where it stands.
        clock.runFor(Network.LONGEST_DELAY_MILLIS + 500);
        return await("one daemon to vouch", this::isQuiet);
    }

    private boolean isQuiet() {
        return database.isIdle()
                && readers.stream().allMatch(ModelReader::isIdle)
                && leaders().size() == 1
                && leaders().get(0).term().isCurrent();
    }

    private void audit() {
        // The last write-back may still be on its way.
        clock.runFor(World.MAX_STALENESS.toMillis() + 10.0);
        world.trace(() -> "the audit begins");
        for (RowKey key : world.keys) {
            ModelReader reader = world.oneOf(readers);
            CompletableFuture<Optional<Long>> call = reader.get(key, false);
            await("an answer", call::isDone);
            if (!call.isDone() || call.isCompletedExceptionally()) {
                promises.broken(Promise.THE_SHIELD_RETURNS, "key " + key + " has no answer: " + call);
                return;
            }
            promises.checkCurrent(key, call.join(), database.committed(key));
            if (reader.lastHit(key)) {
                world.seen.add(key.parts().size() == 1 ? Seen.AUDITED_HIT : Seen.AUDITED_HIT_ON_A_COMPOSITE_KEY);
            }
        }
    }

    private boolean await(String what, BooleanSupplier condition) {
        boolean cameTrue = clock.runUntil(condition, RECOVERY_LIMIT_MILLIS);
        if (!cameTrue) {
            promises.broken(Promise.THE_SHIELD_RETURNS, "waited in vain for " + what);
        }
        return cameTrue;
    }

    private List<ModelDaemon> leaders() {
        return daemons.stream()
                .filter(daemon -> daemon.node.isRunning() && daemon.term() != null)
                .toList();
    }

    private void sometime(Runnable action) {
        clock.after(world.random.nextDouble(STORM_MILLIS), action);
    }

    private void lasting(double millis, Runnable end) {
        faultsInForce++;
        clock.after(millis, () -> {
            faultsInForce--;
            end.run();
        });
    }

    private ModelReader newReader() {
        return new ModelReader("reader" + ++started, world, database, network, promises, mutation);
    }

    private ModelDaemon newDaemon() {
        return new ModelDaemon("daemon" + ++started, world, database, network, mutation);
    }
}
