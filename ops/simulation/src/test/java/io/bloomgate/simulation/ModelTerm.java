package io.bloomgate.simulation;

import io.bloomgate.daemon.filter.FilterState;
import io.bloomgate.daemon.filter.Generation;
import io.bloomgate.daemon.filter.Horizon;
import io.bloomgate.daemon.lead.Handover;
import io.bloomgate.daemon.publish.Fences;
import io.bloomgate.daemon.publish.Publisher;
import io.bloomgate.daemon.publish.Settlement;
import io.bloomgate.daemon.publish.Storage;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Message;
import io.bloomgate.format.Mode;
import io.bloomgate.format.Shape;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongFunction;
import java.util.function.Supplier;

/**
 * The real {@link Handover}, {@link Publisher} and {@link Fences} for one term of leadership. The scan, which blocks on
 * a socket in the daemon, is modelled.
 */
final class ModelTerm implements ModelStream.Leader {
    private final World world;
    private final Node node;
    private final ModelDatabase database;
    private final FilterState state;
    private final ModelStream stream;
    private final Publisher publisher;
    private final Fences fences;
    private boolean handedOver;
    private boolean ended;

    ModelTerm(
            World world,
            Node node,
            ModelDatabase database,
            FilterState state,
            ModelStream stream,
            Storage storage,
            Supplier<CompletableFuture<?>> confirmLease) {
        this.world = world;
        this.node = node;
        this.database = database;
        this.state = state;
        this.stream = stream;
        world.trace(() -> node + " leads");
        publisher = new Publisher(
                storage,
                confirmLease,
                new Settlement(World.SETTLE_WINDOW, Duration.ofMillis(200), stream.clock::dateChange),
                world.random.nextLong(),
                step -> node.after(0, step));
        fences = new Fences(() -> stream.catchUp().thenApply(List::of), (asks, vouched, nanos) -> {});
        storage.redis().listen(World.FILTER.asks(), message -> {
            if (message instanceof Message.Ask ask && !ended) {
                fences.ask(publisher, ask);
                later(world.between(0.05, 5), fences::answerWaitingAsks);
            }
        });
        takeOver();
    }

    /** As a daemon with many filters does, it sometimes passes quiet partitions over. */
    void check() {
        publisher.check(world.oneOf(List.of(1, Layout.PARTITIONS, Layout.PARTITIONS)));
    }

    void end() {
        ended = true;
        stream.setLeader(NONE);
        state.detach();
        publisher.stop();
    }

    /** Whether it vouches for the filter, and Redis has all of the binlog. */
    boolean isCurrent() {
        return stream.isAtEnd()
                && !stream.isSearching()
                && publisher.vouchesForAll()
                && publisher.acknowledged().isDone();
    }

    @Override
    public void connected() {
        publisher.start();
        if (state.serving().isEmpty()) {
            rebuild();
        }
    }

    @Override
    public void trustWithdrawn() {
        rebuild();
    }

    @Override
    public void settle(Horizon horizon) {
        publisher.settle(horizon);
    }

    void rebuild() {
        if (!handedOver || !stream.isConnected()) {
            return;
        }
        // So small that false positives happen.
        Shape shape = new Shape(world.random.nextInt(1, 3), Long.SIZE, world.oneOf(List.of(1, 2, 2, 16)));
        Generation next = new Generation(publisher.newId(), World.KEYS.size(), shape);
        state.beginBuilding(next);
        scan(next, database::uncommitted, () -> scan(next, database::committed, () -> state.promote(next)));
    }

    private void takeOver() {
        Handover.read(publisher.storage(), state, shape -> true).whenComplete((handover, failure) -> {
            if (failure != null) {
                later(100, this::takeOver);
                return;
            }
            stream.restart(canReplay -> {
                if (!ended) {
                    handover.takeLead(canReplay, publisher, Mode.ENFORCE);
                    stream.setLeader(this);
                    handedOver = true;
                    note(handover);
                }
            });
        });
    }

    private void note(Handover handover) {
        if (state.serving().isPresent()) {
            world.seen.add(handover.bringsBits() ? Seen.LEAD_WITH_BITS_FROM_REDIS : Seen.LEAD_WITH_OWN_BITS);
        } else if (handover.whyNoBits().isPresent()) {
            world.seen.add(Seen.BITS_IN_REDIS_REFUSED);
        }
    }

    private void scan(Generation into, LongFunction<ModelDatabase.Row> read, Runnable then) {
        later(world.strikes(Fault.SLOW_SCAN, 0.3) ? world.between(300, 1200) : world.between(0.5, 60), () -> {
            for (long key : World.KEYS) {
                if (read.apply(key) != null) {
                    into.add(World.hash(key));
                }
            }
            later(world.between(0.5, 60), then);
        });
    }

    private void later(double millis, Runnable action) {
        node.after(millis, () -> {
            if (!ended) {
                action.run();
            }
        });
    }
}
