package io.bloomgate.simulation;

import com.google.common.collect.Lists;
import io.bloomgate.daemon.filter.Checkpoints;
import io.bloomgate.daemon.filter.FilterState;
import io.bloomgate.daemon.filter.Generation;
import io.bloomgate.daemon.filter.VisibilityHorizon;
import io.bloomgate.daemon.lead.FollowedFilter;
import io.bloomgate.daemon.lead.Handover;
import io.bloomgate.daemon.publish.Backlogs;
import io.bloomgate.daemon.publish.Fences;
import io.bloomgate.daemon.publish.KeyChecks;
import io.bloomgate.daemon.publish.Publisher;
import io.bloomgate.daemon.publish.Rounds;
import io.bloomgate.daemon.publish.VisibilityTracker;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Message;
import io.bloomgate.format.Mode;
import io.bloomgate.format.RedisPort;
import io.bloomgate.format.Shape;
import io.bloomgate.simulation.Table.Row;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * The real {@link Handover}s, {@link Publisher}s and {@link Fences} for one term of leadership. The scan, which blocks
 * on a socket in the daemon, is modelled.
 */
final class ModelTerm {
    private final World world;
    private final ModelDatabase database;
    private final ModelDaemon daemon;

    /** Is killed when the term ends. */
    private final Node node;

    private final Fences fences;
    private final Rounds rounds;
    private final List<Leading> filters = new ArrayList<>();
    private boolean ended;

    ModelTerm(World world, ModelDatabase database, ModelDaemon daemon) {
        this.world = world;
        this.database = database;
        this.daemon = daemon;
        this.node = daemon.node.part();
        world.trace(() -> node + " leads");
        fences = new Fences(() -> daemon.stream.catchUp().thenApply(List::of), (asks, vouched, nanos) -> {});
        world.filters.forEach(filter -> filters.add(new Leading(filter)));
        RedisPort redis = daemon.storages.get(Filter.POSTS).redis();
        rounds = new Rounds(
                redis,
                Lists.transform(filters, filter -> filter.publisher),
                waiting -> {
                    answerSoon();
                    return fences.nextCatchUp(waiting);
                },
                step -> daemon.node.after(0, step),
                (delay, step) -> daemon.node.afterNanos(delay.toNanos(), step));
        redis.listen(Layout.announcements(Layout.DEFAULT_PREFIX), rounds::onMessage);
        takeOver();
    }

    private void answerSoon() {
        node.after(world.between(0.05, 5), fences::answerWaitingAsks);
    }

    /** As a daemon with many filters does, it sometimes passes quiet partitions over. */
    void check() {
        KeyChecks atRest = new KeyChecks(daemon.storages.get(Filter.POSTS).redis(), true, Duration.ZERO);
        filters.forEach(filter ->
                filter.publisher.check(world.oneOf(List.of(1, Layout.PARTITIONS, Layout.PARTITIONS)), atRest));
        atRest.send();
        rounds.tick();
    }

    void end() {
        ended = true;
        node.kill();
        rounds.stop();
        for (Leading filter : filters) {
            filter.followed.stopLeading();
            filter.publisher.stop();
        }
    }

    /** Whether it vouches for the filters, and Redis has all of the binlog. */
    boolean isCurrent() {
        return daemon.stream.isAtEnd()
                && filters.stream()
                        .allMatch(filter -> filter.state.uncertainty().isEmpty()
                                && filter.publisher.confirmsAll()
                                && filter.publisher.acknowledged().isDone());
    }

    void rebuild() {
        filters.forEach(Leading::rebuild);
    }

    private void takeOver() {
        daemon.readHandovers().whenComplete((handovers, failure) -> {
            if (failure != null) {
                node.after(100, this::takeOver);
                return;
            }
            daemon.stream.restart(canReplay -> {
                for (int nth = 0; nth < filters.size() && !ended; nth++) {
                    filters.get(nth).takeLead(handovers.get(nth), canReplay);
                }
            });
        });
    }

    /** One filter while this daemon leads. */
    private final class Leading implements FollowedFilter.Leader {
        private final Filter filter;
        private final FollowedFilter followed;
        private final FilterState state;
        private final Publisher publisher;
        private boolean handedOver;

        Leading(Filter filter) {
            this.filter = filter;
            followed = daemon.filters.get(filter);
            state = followed.state();
            publisher = new Publisher(
                    daemon.storages.get(filter),
                    daemon::confirmLease,
                    new VisibilityTracker(
                            World.SETTLE_WINDOW, Duration.ofMillis(200), daemon.stream.clock::recordChange),
                    world.random.nextLong(),
                    step -> daemon.node.after(0, step),
                    // The schedules have few keys, so in some every eviction is deferred.
                    world.defersEvictions ? new Backlogs(0, new Backlogs().freeBytes()) : new Backlogs());
            publisher.storage().redis().listen(filter.layout().asks(), message -> {
                if (message instanceof Message.Ask ask && !ended) {
                    fences.ask(publisher, ask);
                    answerSoon();
                }
            });
        }

        void takeLead(Handover handover, Predicate<Checkpoints> canReplay) {
            followed.forgetInspections();
            handover.takeLead(canReplay, publisher, Mode.ENFORCE);
            followed.setLeader(this);
            handedOver = true;
            if (state.serving().isPresent()) {
                world.seen.add(handover.bringsBits() ? Seen.LEAD_WITH_BITS_FROM_REDIS : Seen.LEAD_WITH_OWN_BITS);
            } else if (handover.whyNoBits().isPresent()) {
                world.seen.add(Seen.BITS_IN_REDIS_REFUSED);
            }
        }

        @Override
        public void inspected() {
            publisher.start();
            if (state.serving().isEmpty()) {
                rebuild();
            }
        }

        @Override
        public void trustWithdrawn(String reason, boolean wasServing) {
            rebuild();
        }

        @Override
        public void onVisible(VisibilityHorizon horizon) {
            publisher.onVisible(horizon);
        }

        void rebuild() {
            if (!handedOver || followed.shards().isEmpty()) {
                return;
            }
            // So small that false positives happen.
            Shape shape = new Shape(world.random.nextInt(1, 3), Long.SIZE, world.oneOf(List.of(1, 2, 2, 16)));
            Generation next = new Generation(publisher.newId(), filter.keys.size(), shape);
            state.beginBuilding(next);
            scan(next, database::uncommittedRows, () -> scan(next, database::committedRows, () -> state.promote(next)));
        }

        private void scan(Generation into, Supplier<Map<RowKey, Row>> read, Runnable then) {
            node.after(world.strikes(Fault.SLOW_SCAN, 0.3) ? world.between(300, 1200) : world.between(0.5, 60), () -> {
                filter.keys.stream()
                        .filter(read.get()::containsKey)
                        .map(Filter::hash)
                        .forEach(into::add);
                node.after(world.between(0.5, 60), then);
            });
        }
    }
}
