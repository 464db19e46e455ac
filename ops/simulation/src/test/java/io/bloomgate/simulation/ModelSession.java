package io.bloomgate.simulation;

import com.google.common.collect.Lists;
import com.google.common.reflect.Reflection;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.filter.ChangedKey;
import io.bloomgate.daemon.filter.Checkpoint;
import io.bloomgate.daemon.lead.FollowedFilter;
import io.bloomgate.daemon.source.binlog.BinlogReader;
import io.bloomgate.daemon.source.binlog.Wire;
import io.bloomgate.daemon.source.dispatch.ChangeListener;
import io.bloomgate.daemon.source.dispatch.EventDispatcher;
import io.bloomgate.daemon.source.dispatch.InspectionResult;
import io.bloomgate.daemon.source.dispatch.Subscriber;
import io.bloomgate.daemon.source.dispatch.Subscription;
import io.bloomgate.daemon.source.visibility.ChangeClock;
import io.bloomgate.daemon.source.visibility.PrimaryVisibility;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * One binlog connection. The events of the {@link ModelBinlog} go through the real {@link BinlogReader} and
 * {@link EventDispatcher} into the real {@link FollowedFilter}s. What the daemon's threads do around those is done here
 * in steps, whose order the dice decide.
 */
final class ModelSession {
    private final World world;
    private final Node node;
    private final ModelBinlog binlog;
    private final Mutation mutation;
    private final List<Subscriber> subscribers;
    private final Map<Subscription, Filter> subscriptions = new HashMap<>();
    private final List<ChangeListener> listeners = new ArrayList<>();
    private final EventDispatcher dispatcher;
    private final ModelSettling settling;
    private long offset;
    private boolean reading;

    /**
     * @param node is killed when the session ends
     * @param reusesInspections true if the last session was cut short, and has not failed
     * @param fail ends this session, and has the next one opened
     */
    ModelSession(
            World world,
            Node node,
            ModelDatabase database,
            Mutation mutation,
            ChangeClock clock,
            Map<Filter, FollowedFilter> filters,
            boolean reusesInspections,
            Runnable fail) {
        this.world = world;
        this.node = node;
        this.binlog = database.binlog;
        this.mutation = mutation;
        subscribers = filters.values().stream().map(filter -> filter.on(0)).toList();
        Checkpoint end = new Checkpoint(binlog.server.identity(), binlog.end(), 0);
        Checkpoint start = subscribers.stream()
                .flatMap(subscriber -> subscriber.checkpoint().stream())
                .min(Comparator.comparing(Checkpoint::position))
                .orElse(end);
        offset = start.position().offset();
        world.trace(() -> node + " streams from " + offset);
        if (start.isBefore(end)) {
            world.seen.add(Seen.RESUME_FROM_CHECKPOINT);
        }

        Duration window = mutation == Mutation.NO_SETTLE_WINDOW_FOR_XA ? Duration.ZERO : World.SETTLE_WINDOW;
        PrimaryVisibility visibility = new PrimaryVisibility(clock, window);
        if (database.hasRunXaCommit()) {
            visibility.assumeEarlierXaCommit();
        }
        dispatcher = new EventDispatcher(
                binlog.server,
                true,
                start,
                end.position(),
                visibility,
                List.of(),
                new ModelSink(world, node, mutation));
        filters.forEach((filter, followed) -> subscribe(filter, followed.on(0), start, end, reusesInspections));
        ModelResolver resolver = new ModelResolver(world, node, database, mutation, dispatcher, fail);
        dispatcher.askQuestionsOf(this::inspect, resolver::wake);
        settling = new ModelSettling(world, node, database, mutation, dispatcher, subscribers);
        settling.look();

        Wire head = new Wire(dispatcher, offset);
        head.rotate(start.position().file(), offset, 0);
        head.startFile();
        readSoon();
    }

    private void subscribe(
            Filter filter, Subscriber subscriber, Checkpoint start, Checkpoint end, boolean reusesInspection) {
        InspectionResult tables =
                subscriber.lastInspected().filter(last -> reusesInspection).orElseGet(() -> binlog.inspect(filter));
        ChangeListener changes = watched(filter, subscriber.subscribe(end));
        Checkpoint from = subscriber.checkpoint().orElse(end);
        if (start.isBefore(from)) {
            world.seen.add(Seen.FILTERS_AT_DIFFERENT_CHECKPOINTS);
        }
        Subscription subscription = dispatcher.subscription(subscriber.spec(), changes, from);
        subscription.schemaTracker().adopt(tables);
        subscriptions.put(subscription, filter);
        listeners.add(changes);
    }

    private ChangeListener watched(Filter filter, ChangeListener listener) {
        return Reflection.newProxy(ChangeListener.class, (proxy, method, arguments) -> {
            Object first = arguments == null ? null : arguments[0];
            if (first instanceof List<?> changed) {
                // After DDL the dispatcher guesses at keys, and most of those are in partitions that are not simulated.
                List<ChangedKey> keys = changed.stream()
                        .map(ChangedKey.class::cast)
                        .filter(key -> filter.partitions.contains(key.hash().partition()))
                        .toList();
                world.trace(() -> node + " tells " + filter + ": touched " + Lists.transform(keys, ChangedKey::hash));
                return method.invoke(listener, keys);
            }
            if (first != null && !(first instanceof InspectionResult)) {
                world.trace(() -> node + " tells " + filter + ": " + method.getName() + " " + first);
            }
            if (first instanceof String reason
                    && reason.startsWith("an XA transaction committed")
                    && listener.evicts()) {
                world.seen.add(Seen.XA_COMMIT_OF_AN_UNSEEN_PREPARE);
            }
            boolean isDropped = first instanceof String reason && mutation.drops(reason);
            return isDropped ? null : method.invoke(listener, arguments);
        });
    }

    CompletableFuture<BinlogPosition> catchUp() {
        BinlogPosition end = binlog.end();
        return (world.chance(0.5) ? settling.passingAndPolling(dispatcher, end) : dispatcher.passing(end))
                .thenApply(passed -> end);
    }

    /** The changes that wait in the sink are dropped, and so are the searches. */
    void end() {
        if (mutation == Mutation.NO_HOLD_FOR_A_SEARCH) {
            listeners.forEach(listener -> listener.reached(dispatcher.progress().reached()));
        }
        node.kill();
        dispatcher.ended().complete(null);
        subscribers.forEach(Subscriber::unsubscribe);
    }

    void readSoon() {
        if (reading || offset == binlog.end().offset()) {
            return;
        }
        reading = true;
        boolean stalls = world.strikes(Fault.STALLED_STREAM, 0.15);
        node.after(stalls ? world.between(50, 800) : world.between(0.1, 30), () -> {
            // Mostly to the transaction's end. But any other step may come between two events.
            do {
                byte[] event = binlog.eventAt(offset);
                Wire.deliver(event, mutation.wrap(dispatcher, binlog.isPurged(offset)));
                offset += event.length;
            } while (!binlog.endsTransaction(offset) && world.chance(0.9));
            world.trace(() -> node + " has streamed up to " + offset);
            reading = false;
            readSoon();
        });
    }

    private void inspect(Subscription subscription) {
        node.after(world.between(1, 300), () -> {
            InspectionResult found = binlog.inspect(subscriptions.get(subscription));
            node.after(world.between(1, 100), () -> {
                world.seen.add(Seen.INSPECTION_AFTER_DDL);
                ModelSink.run(() -> dispatcher.answer(
                        subscription,
                        () -> subscription.schemaTracker().startRefresh().offer(found)));
            });
        });
    }
}
