package io.bloomgate.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Throwables;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.primitives.Longs;
import io.bloomgate.format.Message;
import io.bloomgate.format.ReaderPort;
import io.bloomgate.format.Reply;
import io.bloomgate.format.Round;
import io.bloomgate.format.Script;
import io.bloomgate.format.ScriptCall;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.DeadlineException;
import io.bloomgate.sdk.OverloadException;
import io.bloomgate.sdk.Route;
import io.bloomgate.sdk.internal.announce.Announcer;
import io.bloomgate.sdk.internal.model.Value;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** A service: the real read path, with a loader that reads the {@link ModelDatabase}. A value is its version. */
final class ModelReader {
    final Node node;

    private final World world;
    private final ModelDatabase database;
    private final Promises promises;
    private final SimulatedSdk sdk;
    private final Map<String, Double> leaseAskedAt = new HashMap<>();
    /** The outcome of the script whose reply last arrived for each row. */
    private final Map<String, String> lastHeard = new HashMap<>();

    private final Multiset<String> scriptsRun = HashMultiset.create();
    private final Mutation mutation;
    private double syncedAt = -1;

    /** When the last script was sent that has raised the mark. */
    private double markedAt = -1;

    private double lastFinishedAt = -1;
    private boolean holdsLease;
    private long refreshes;
    private long staleHits;
    private int callsWaiting;
    private int loadsRunning;

    ModelReader(
            String name, World world, ModelDatabase database, Network network, Promises promises, Mutation mutation) {
        this.world = world;
        this.database = database;
        this.promises = promises;
        this.mutation = mutation;
        node = new Node(name, world.clock);
        ReaderPort port = watched(mutation.wrap(network.connect(node), node));
        Duration maxStaleness = mutation == Mutation.NO_MAX_STALENESS ? Duration.ofDays(1) : World.MAX_STALENESS;
        sdk = new SimulatedSdk(node, port, world.filters, world.random.nextLong(), maxStaleness);
    }

    boolean isIdle() {
        return callsWaiting == 0 && loadsRunning == 0;
    }

    void sync() {
        world.trace(() -> node + " syncs");
        syncedAt = world.clock.millis();
        if (mutation != Mutation.NO_SYNC_POINT) {
            sdk.sync();
        }
    }

    /** One that has not reached Redis in time promises nothing. */
    void announce(Runnable then) {
        world.trace(() -> node + " announces");
        double began = world.clock.millis();
        callsWaiting++;
        CompletableFuture<?> announcement = sdk.announce();
        node.after(1000, () -> promises.checkEnded("an announcement", announcement));
        announcement.thenRun(() -> {
            callsWaiting--;
            double took = world.clock.millis() - began;
            world.trace(() -> node + " has announced");
            if (markedAt >= began && took < Announcer.LONGEST_WAIT.toMillis() - 0.001) {
                promises.announced(began);
                if (lastFinishedAt == world.clock.millis()) {
                    world.seen.add(Seen.CONFIRMED_ANNOUNCEMENT);
                } else if (took > 200) {
                    world.seen.add(Seen.ANNOUNCEMENT_THAT_OUTWAITED_A_LEASE);
                }
            }
            then.run();
        });
    }

    CompletableFuture<Optional<Long>> get(RowKey key, boolean fresh) {
        world.trace(() -> node + " gets " + key + (fresh ? ", fresh" : ""));
        Promises.Read read = new Promises.Read(key, fresh, world.clock.millis(), syncedAt, promises.announcedAt());
        String row = Filter.entry(key);
        ModelDatabase.Value atStart = database.committed(key);
        boolean canShare = sdk.knowsEncoding(key);
        callsWaiting++;
        long nearHits = sdk.count(Event.NEAR_HIT);
        int scripts = scriptsRun.count(row);
        CompletableFuture<Optional<Long>> result = sdk.get(
                        key, fresh, world.hasReplica, route -> load(key, row, route, canShare))
                .thenApply(value -> value.map(Longs::fromByteArray));
        boolean near = sdk.count(Event.NEAR_HIT) > nearHits;
        node.after(SimulatedSdk.DEADLINE.toMillis() + 1.0, () -> promises.checkEnded("a call for key " + key, result));
        result.whenComplete((version, failure) -> {
            callsWaiting--;
            world.trace(() -> node + " got " + key + ": " + (failure == null ? version : failure.getCause()));
            if (failure != null) {
                noteFailure(Throwables.getRootCause(failure));
                return;
            }
            if (version.isEmpty()) {
                promises.checkAbsent(key, atStart, database.committed(key));
            }
            version.ifPresent(found -> checkValue(read, found, scriptsRun.count(row) == scripts));
            if (near) {
                world.seen.add(read.announcedAt() < 0 ? Seen.NEAR_HIT : Seen.NEAR_HIT_AFTER_ANNOUNCEMENT);
            } else if (version.isEmpty() && scriptsRun.count(row) == scripts) {
                world.seen.add(Seen.MIRROR_DENIAL);
            } else {
                noteAnswer(version.isPresent(), lastHeard.getOrDefault(row, ""));
            }
        });
        return result;
    }

    /** A transaction reads the key some time after it began. Its own answer may be old, but nobody else's may. */
    void getInSnapshot(RowKey key) {
        Optional<byte[]> shown =
                Optional.ofNullable(database.committed(key)).map(row -> Longs.toByteArray(row.version()));
        long began = node.nanos();
        callsWaiting++;
        node.after(world.chance(0.5) ? world.between(0.1, 50) : world.between(50, 1500), () -> {
            world.trace(() -> node + " gets " + key + " in a snapshot");
            sdk.getInSnapshot(key, node.nanos() - began, () -> {
                        CompletableFuture<Optional<byte[]>> result = new CompletableFuture<>();
                        loadsRunning++;
                        node.after(world.between(0.2, 80), () -> {
                            loadsRunning--;
                            result.complete(shown);
                        });
                        return result;
                    })
                    .whenComplete((row, failure) -> callsWaiting--);
        });
    }

    private void checkValue(Promises.Read read, long version, boolean isFromMemory) {
        boolean isCounted = sdk.count(Event.STALE_HIT) > staleHits;
        staleHits = sdk.count(Event.STALE_HIT);
        promises.checkValue(read, version, database.replacedAt(version), isCounted);
        if (isCounted) {
            world.seen.add(Seen.STALE_HIT);
        } else if (read.isFresh() && isFromMemory) {
            world.seen.add(Seen.FRESH_NEAR_HIT);
        } else if (lastHit(read.key()) && (read.isFresh() || read.syncedAt() >= 0)) {
            world.seen.add(read.isFresh() ? Seen.FRESH_HIT : Seen.HIT_AFTER_SYNC);
        } else if (lastHit(read.key()) && read.announcedAt() >= 0 && !holdsLease) {
            world.seen.add(Seen.HIT_WITH_NO_LEASE);
        }
    }

    /** Whether the last word on this key came from Redis, and not from a load. */
    boolean lastHit(RowKey key) {
        return "value".equals(lastHeard.get(Filter.entry(key)));
    }

    private void noteFailure(Throwable failure) {
        if (failure instanceof OverloadException) {
            world.seen.add(Seen.OVERLOAD);
        } else if (failure instanceof DeadlineException) {
            world.seen.add(Seen.DEADLINE);
        } else if (!(failure instanceof SQLException)) {
            promises.broken(Promise.NO_SURPRISE, "a call failed with " + Throwables.getStackTraceAsString(failure));
        }
    }

    private void noteAnswer(boolean found, String heard) {
        if (found) {
            world.seen.add(heard.equals("value") ? Seen.HIT : Seen.LOADED_ROW);
        } else if (heard.equals("denied")) {
            world.seen.add(Seen.FENCED_DENIAL);
        } else if (heard.equals("marker")) {
            world.seen.add(Seen.FENCED_MARKER);
        }
    }

    private CompletableFuture<Optional<byte[]>> load(RowKey key, String row, Route route, boolean canShare) {
        world.trace(() -> node + " loads " + key + " from the " + route);
        boolean readsReplica = route == Route.REPLICA || (world.hasReplica && mutation == Mutation.NO_ROUTING);
        if (sdk.count(Event.REFRESH) > refreshes) {
            refreshes++;
            world.seen.add(Seen.REFRESH);
        }
        loadsRunning++;
        if (!canShare) {
            world.seen.add(Seen.LOAD_WITH_NO_KEY_ENCODING);
        }
        Promises.Load load = promises.loadBegan(
                node, canShare ? row : null, leaseAskedAt.getOrDefault(row, 0.0), loadsRunning, route == Route.REPLICA);
        CompletableFuture<Optional<byte[]>> result = new CompletableFuture<>();
        boolean fails = world.strikes(Fault.FAILED_LOAD, 0.15);
        double returnsAfter = world.strikes(Fault.SLOW_LOAD, 0.15) ? world.between(200, 3500) : world.between(0.2, 80);
        node.after(world.between(0.1, 10), () -> {
            Optional<ModelDatabase.Value> found =
                    Optional.ofNullable(readsReplica ? database.replica.value(key) : database.committed(key));
            if (readsReplica) {
                world.seen.add(found.isPresent() ? Seen.REPLICA_LOAD : Seen.REPLICA_FOUND_NONE);
            }
            node.after(returnsAfter, () -> {
                loadsRunning--;
                lastHeard.remove(row);
                load.end(!fails && found.isPresent());
                if (fails) {
                    result.completeExceptionally(new SQLException("the load failed"));
                } else {
                    result.complete(found.map(each -> Longs.toByteArray(each.version())));
                }
            });
        });
        return result;
    }

    private ReaderPort watched(ReaderPort port) {
        return new ReaderPort() {
            @Override
            public CompletableFuture<Reply> run(ScriptCall call) {
                String row = Network.firstKey(call);
                scriptsRun.add(row);
                if (call.script() == Script.ACQUIRE) {
                    leaseAskedAt.put(row, world.clock.millis());
                    // Strict reads aside, only the check for a lagging loader passes over every value, on purpose.
                    if (!world.hasStrictReads
                            && Value.ANY_LABEL.equals(
                                    new String(call.arguments().get(2), UTF_8))) {
                        promises.disturbed(row);
                    }
                }
                double sentAt = world.clock.millis();
                return port.run(call).thenApply(reply -> {
                    if (call.script() == Script.MARK) {
                        holdsLease = !reply.text(5).isEmpty();
                        markedAt = call.arguments().get(1).length > 0 ? sentAt : markedAt;
                    }
                    String before = lastHeard.put(row, reply.outcome());
                    if (call.script() == Script.UNCHANGED) {
                        world.seen.add(reply.outcome().equals("changed") ? Seen.OLD_SNAPSHOT : Seen.CURRENT_SNAPSHOT);
                    }
                    if ("denied".equals(before) && reply.outcome().equals("maybe")) {
                        world.seen.add(Seen.NEGATIVE_OVERTURNED);
                    }
                    return reply;
                });
            }

            @Override
            public CompletableFuture<Reply> fields(String key, byte[] first, byte[] second) {
                scriptsRun.add(key);
                return port.fields(key, first, second).thenApply(reply -> {
                    boolean found = reply.text(0).startsWith("value");
                    lastHeard.put(key, found ? "value" : "maybe");
                    if (found) {
                        world.seen.add(Seen.DIRECT_HIT);
                    }
                    return reply;
                });
            }

            @Override
            public void publish(String channel, Message message) {
                port.publish(channel, message);
            }

            @Override
            public void listen(String channel, Consumer<Message> listener) {
                port.listen(channel, message -> {
                    if (message instanceof Message.Finished) {
                        lastFinishedAt = world.clock.millis();
                    } else if (message instanceof Round round
                            && round.filters().values().stream()
                                    .anyMatch(each -> each.outcome() == Round.Outcome.LATE)) {
                        world.seen.add(Seen.LATE_ROUND);
                    }
                    listener.accept(message);
                });
            }
        };
    }
}
