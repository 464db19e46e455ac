package io.bloomgate.daemon.lead;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.filter.Checkpoint;
import io.bloomgate.daemon.filter.FilterState;
import io.bloomgate.daemon.filter.Generation;
import io.bloomgate.daemon.filter.Horizon;
import io.bloomgate.daemon.filter.Newcomers;
import io.bloomgate.daemon.publish.Storage;
import io.bloomgate.daemon.source.Changes;
import io.bloomgate.daemon.source.Follower;
import io.bloomgate.daemon.source.Inspected;
import io.bloomgate.daemon.source.inspect.Inspection;
import io.bloomgate.daemon.source.inspect.Inspector;
import io.bloomgate.daemon.source.inspect.Primary;
import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Layout;
import io.bloomgate.format.RedisPort;
import java.sql.SQLException;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Feeds one filter's state from the stream, for as long as the daemon runs. */
public final class FollowedFilter implements Follower {
    private static final Logger LOG = LoggerFactory.getLogger(FollowedFilter.class);
    private static final int MAX_ANNOUNCED = 1024;

    /** What a daemon does besides, while it leads. */
    interface Leader {
        Leader NONE = new Leader() {};

        /** The tables have been inspected or refused. */
        default void inspected() {}

        /** Before a key is touched. May block while Redis catches up. */
        default void beforeChange(KeyHash key) throws InterruptedException {}

        default void trustWithdrawn(String reason, boolean wasServing) {}

        default void entriesVoided(String reason) {}

        default void settle(Horizon horizon) {}
    }

    /** Where a stream left off. Other bits come with another checkpoint, which may lie beyond DDL. */
    private record LeftOff(Inspected tables, Generation bits) {}

    private final FilterSpec spec;
    private final Storage storage;
    private final FilterState state = new FilterState();
    private final Set<TableName> announced = ConcurrentHashMap.newKeySet();
    private volatile Leader leader = Leader.NONE;
    /** Null while the stream does not cover the tables. */
    private volatile @Nullable Inspected inspected;

    private volatile @Nullable String refusal;

    /** Only the thread that follows the binlog uses this. */
    private @Nullable LeftOff leftOff;

    FollowedFilter(FilterSpec spec, RedisPort redis) {
        this.spec = spec;
        this.storage = new Storage(
                redis,
                spec.layout(),
                Hashing.farmHashFingerprint64()
                        .hashString(spec + " " + spec.ignoredColumns(), UTF_8)
                        .toString(),
                IntStream.range(0, Layout.PARTITIONS).boxed().toList());
    }

    @Override
    public FilterSpec spec() {
        return spec;
    }

    public FilterState state() {
        return state;
    }

    Storage storage() {
        return storage;
    }

    void setLeader(Leader next) {
        leader = next;
    }

    /** Empty while the stream does not cover the tables. */
    Optional<Inspection> inspection() {
        return Optional.ofNullable(inspected).map(Inspected::inspection);
    }

    /** Until the next stream has inspected them, which keeps a scan from beginning before that stream's start. */
    void forgetInspection() {
        inspected = null;
    }

    /** Why the tables cannot be followed, if they cannot. */
    public Optional<String> refusal() {
        return Optional.ofNullable(refusal);
    }

    @Override
    public Optional<Checkpoint> checkpoint() {
        return state.checkpoint();
    }

    @Override
    public void loseCheckpoint(String reason) {
        forgetInspection();
        withdrawTrust(reason, state::loseCheckpoint);
    }

    @Override
    public Changes startWatching(Checkpoint end) {
        leftOff = null;
        return new StreamedChanges(state.openInput(end));
    }

    /** The lock keeps an inspection that is just ending from being taken for the next stream's. */
    @Override
    public synchronized void stopWatching() {
        state.closeInput();
        Inspected last = inspected;
        leftOff = state.serving()
                .flatMap(bits -> Optional.ofNullable(last).map(tables -> new LeftOff(tables, bits)))
                .orElse(null);
    }

    @Override
    public Optional<Inspected> lastInspected() {
        return Optional.ofNullable(leftOff)
                .filter(last -> state.serving().equals(Optional.of(last.bits())))
                .map(LeftOff::tables);
    }

    @Override
    public Inspection inspect(Primary primary) throws SQLException {
        return Inspector.inspect(primary, spec, announced);
    }

    private synchronized void onInspected(FilterState.Input input, Inspected tables) {
        if (!input.isOpen()) {
            return;
        }
        Inspection found = tables.inspection();
        if (found == null) {
            if (!Objects.equals(tables.refusal(), refusal)) {
                LOG.warn("Filter '{}' is out of service. {}", spec.filter(), tables.refusal());
            }
            forgetInspection();
            withdrawTrust("its tables could not be followed", state::refuse);
        } else {
            if (!state.useEncoding(found.encoding())) {
                leader.trustWithdrawn("its key column has changed", true);
            }
            inspected = tables;
        }
        refusal = tables.refusal();
        leader.inspected();
    }

    @Override
    public void settle(Horizon horizon) {
        leader.settle(horizon);
    }

    private void withdrawTrust(String reason, Runnable withdrawal) {
        boolean wasServing = state.serving().isPresent();
        withdrawal.run();
        leader.trustWithdrawn(reason, wasServing);
    }

    /** What one binlog connection brings. */
    private final class StreamedChanges implements Changes {
        private final FilterState.Input input;

        StreamedChanges(FilterState.Input input) {
            this.input = input;
        }

        @Override
        public boolean isLive() {
            return input.isLive();
        }

        @Override
        public boolean evicts() {
            return !leader.equals(Leader.NONE);
        }

        @Override
        public void touched(KeyHash key, boolean mayBeNew) throws InterruptedException {
            leader.beforeChange(key);
            input.touch(key, mayBeNew);
        }

        @Override
        public void inserted(TableName table, byte @Nullable [] stored) {
            input.noteNewcomer(stored == null ? null : new Newcomers.Row(table, stored));
        }

        @Override
        public void reached(Checkpoint checkpoint) {
            if (!input.reach(checkpoint)) {
                leader.trustWithdrawn("the binlog has been reset", true);
            }
        }

        @Override
        public void rowsChanged(String reason) {
            if (input.isLive()) {
                input.voidEntries();
                leader.entriesVoided(reason);
            }
        }

        @Override
        public void missed(String reason) {
            if (input.isLive()) {
                withdrawTrust(reason, state::withdrawTrust);
            }
        }

        @Override
        public void restarted() {
            if (input.isCatchingUpACopy()) {
                withdrawTrust(
                        "the database was restarted while no daemon followed it, and may have run with no binlog",
                        state::withdrawTrust);
            }
        }

        @Override
        public void redefined(String reason) {
            if (input.isLive()) {
                forgetInspection();
                withdrawTrust(reason, state::withdrawTrust);
            }
        }

        @Override
        public void uncertain(String reason) {
            if (input.isOpen()) {
                forgetInspection();
                input.setUncertainty(reason);
            }
        }

        @Override
        public void certain() {
            input.setUncertainty(null);
        }

        @Override
        public void inspected(Inspected tables) {
            onInspected(input, tables);
        }

        @Override
        public void announced(TableName table) {
            if (announced.size() >= MAX_ANNOUNCED) {
                announced.clear();
            }
            announced.add(table);
        }
    }
}
