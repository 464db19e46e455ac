package io.bloomgate.daemon.lead;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.hash.Hashing;
import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.filter.ChangedKey;
import io.bloomgate.daemon.filter.Checkpoint;
import io.bloomgate.daemon.filter.FilterState;
import io.bloomgate.daemon.filter.Generation;
import io.bloomgate.daemon.filter.VisibilityHorizon;
import io.bloomgate.daemon.publish.Storage;
import io.bloomgate.daemon.source.dispatch.ChangeListener;
import io.bloomgate.daemon.source.dispatch.InspectionResult;
import io.bloomgate.daemon.source.dispatch.Subscriber;
import io.bloomgate.daemon.source.schema.FilterInspector;
import io.bloomgate.daemon.source.schema.FilterSchema;
import io.bloomgate.daemon.source.schema.Shards;
import io.bloomgate.daemon.source.server.Database;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import io.bloomgate.format.Layout;
import io.bloomgate.format.RedisPort;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Feeds one filter's state from the stream of each server, until the daemon stops or a reload changes it. */
public final class FollowedFilter {
    private static final Logger LOG = LoggerFactory.getLogger(FollowedFilter.class);
    private static final int MAX_SEEN_TABLES = 1024;

    /** The work that only a leader does when the filter changes. A standby has {@link #NONE}. */
    public interface Leader {
        Leader NONE = new Leader() {};

        /** The tables have been inspected or refused. */
        default void inspected() {}

        /** Is called before changed keys are applied. May block while Redis catches up. */
        default void beforeChanges(List<ChangedKey> keys) throws InterruptedException {}

        default void trustWithdrawn(String reason, boolean wasServing) {}

        default void entriesCleared(String reason) {}

        default void onVisible(VisibilityHorizon horizon) {}
    }

    /**
     * The inspection and the generation with which a stream ended. The inspection may be reused only with that
     * generation, since another has its own checkpoint, which may lie beyond DDL.
     */
    private record LeftOff(InspectionResult tables, Generation bits) {}

    private final FilterSpec spec;
    private final Storage storage;
    private final FilterState state;
    private final List<OnServer> servers;
    private final Horizons horizons;
    private volatile Leader leader = Leader.NONE;

    public FollowedFilter(FilterSpec spec, List<Database> databases, RedisPort redis) {
        this(spec, new FilterState(databases.size()), databases, redis);
    }

    /** {@code state}: may be that of an earlier filter with the same tables and key. */
    FollowedFilter(FilterSpec spec, FilterState state, List<Database> databases, RedisPort redis) {
        this.spec = spec;
        this.state = state;
        this.horizons = new Horizons(databases.size());
        this.servers = IntStream.range(0, databases.size())
                .mapToObj(nth -> new OnServer(nth, databases.get(nth), state.source(nth)))
                .toList();
        String onServers = databases.size() == 1 ? "" : " on " + databases.size() + " servers";
        this.storage = new Storage(
                redis,
                spec.layout(),
                digest(spec.definitionOfKeys() + onServers),
                digest(spec.definition() + onServers),
                IntStream.range(0, Layout.PARTITIONS).boxed().toList());
    }

    static String digest(String settings) {
        return Hashing.farmHashFingerprint64().hashString(settings, UTF_8).toString();
    }

    public FilterSpec spec() {
        return spec;
    }

    public FilterState state() {
        return state;
    }

    public Subscriber on(int server) {
        return servers.get(server);
    }

    Storage storage() {
        return storage;
    }

    public void setLeader(Leader next) {
        leader = next;
    }

    /**
     * The publisher is detached first. With no leader the stream skips joins and cascades, and a publisher that still
     * listened would store a checkpoint beyond them.
     */
    public void stopLeading() {
        state.detach();
        leader = Leader.NONE;
    }

    /** The filter's tables on every server, for a scan. Empty while any server's stream lacks a current inspection. */
    public Optional<Shards> shards() {
        return Optional.of(known()).filter(shards -> shards.all().size() == servers.size() && shards.tables() > 0);
    }

    private Shards known() {
        return new Shards(
                servers.stream().flatMap(server -> server.shard().stream()).toList());
    }

    /** Keeps any scan from beginning until the next streams have fixed their start and inspected the tables. */
    public void forgetInspections() {
        servers.forEach(OnServer::forgetInspection);
    }

    public Optional<String> refusal() {
        return servers.stream()
                .map(server -> server.refusal)
                .filter(Objects::nonNull)
                .findFirst();
    }

    private void withdrawTrust(String reason, Runnable withdrawal) {
        boolean wasServing = state.serving().isPresent();
        withdrawal.run();
        leader.trustWithdrawn(reason, wasServing);
    }

    /** The filter, as one server's stream sees it. */
    private final class OnServer implements Subscriber {
        private final int index;
        private final Database database;
        private final FilterState.Source source;
        private final Set<TableName> seenTables = ConcurrentHashMap.newKeySet();

        /**
         * The inspection that fits the stream's position. Null after DDL until the next one, and while the tables are
         * refused.
         */
        private volatile @Nullable InspectionResult inspected;

        /**
         * The latest inspection, even if the stream has not adopted it yet. It is kept to check that all servers
         * compare keys alike, and is null if that check failed.
         */
        private volatile @Nullable FilterSchema lastFound;

        private volatile @Nullable String refusal;

        /** Only the thread that follows the binlog uses this. */
        private @Nullable LeftOff leftOff;

        OnServer(int index, Database database, FilterState.Source source) {
            this.index = index;
            this.database = database;
            this.source = source;
        }

        @Override
        public FilterSpec spec() {
            return spec;
        }

        Optional<Shards.Shard> shard() {
            return Optional.ofNullable(inspected)
                    .map(InspectionResult::inspection)
                    .map(found -> new Shards.Shard(database, found));
        }

        void forgetInspection() {
            inspected = null;
        }

        @Override
        public Optional<Checkpoint> checkpoint() {
            return source.checkpoint();
        }

        @Override
        public void loseCheckpoint(String reason) {
            forgetInspection();
            withdrawTrust(database.about(reason), source::loseCheckpoint);
        }

        @Override
        public ChangeListener subscribe(Checkpoint end) {
            leftOff = null;
            return new StreamedChanges(this, source.openInput(end));
        }

        /** The lock keeps an inspection that finishes just now from being used for the next stream. */
        @Override
        public void unsubscribe() {
            synchronized (FollowedFilter.this) {
                source.closeInput();
                InspectionResult last = inspected;
                leftOff = state.serving()
                        .flatMap(bits -> Optional.ofNullable(last).map(tables -> new LeftOff(tables, bits)))
                        .orElse(null);
            }
        }

        @Override
        public Optional<InspectionResult> lastInspected() {
            return Optional.ofNullable(leftOff)
                    .filter(last -> state.serving().equals(Optional.of(last.bits())))
                    .map(LeftOff::tables);
        }

        @Override
        public FilterSchema inspect(PrimaryConnection primary) throws SQLException {
            FilterSchema found = FilterInspector.inspect(primary, spec, database.isOnlyServer(), seenTables);
            synchronized (FollowedFilter.this) {
                lastFound = null;
                List<Shards.Shard> all = servers.stream()
                        .flatMap(server -> Stream.ofNullable(server.equals(this) ? found : server.lastFound)
                                .map(each -> new Shards.Shard(server.database, each)))
                        .toList();
                new Shards(all).keyMismatch().ifPresent(reason -> {
                    throw new Refusal(reason);
                });
                lastFound = found;
            }
            return found;
        }

        void onInspected(FilterState.Input input, InspectionResult tables) {
            synchronized (FollowedFilter.this) {
                if (!input.isOpen()) {
                    return;
                }
                String why = tables.refusal();
                if (why == null) {
                    accept(tables, requireNonNull(tables.inspection()));
                } else {
                    refuse(database.about(why));
                }
            }
        }

        private void accept(InspectionResult tables, FilterSchema found) {
            if (!source.accept(found.tables().isEmpty() ? null : found.encoding())) {
                leader.trustWithdrawn("its key column has changed", true);
            }
            inspected = tables;
            refusal = null;
            if (known().tables() > 0) {
                leader.inspected();
            }
        }

        private void refuse(String why) {
            if (!why.equals(refusal)) {
                LOG.warn("Filter '{}' is out of service. {}", spec.filter(), why);
            }
            forgetInspection();
            withdrawTrust("its tables could not be followed", source::refuse);
            refusal = why;
            leader.inspected();
        }

        @Override
        public void onVisible(VisibilityHorizon next) {
            synchronized (FollowedFilter.this) {
                horizons.advance(index, next).ifPresent(leader::onVisible);
            }
        }
    }

    /**
     * Applies one binlog connection's changes to the filter. Once that session has ended, its input is closed and they
     * have no effect.
     */
    private final class StreamedChanges implements ChangeListener {
        private final OnServer server;
        private final FilterState.Input input;

        StreamedChanges(OnServer server, FilterState.Input input) {
            this.server = server;
            this.input = input;
        }

        @Override
        public boolean evicts() {
            return !leader.equals(Leader.NONE);
        }

        @Override
        public void touched(List<ChangedKey> keys) throws InterruptedException {
            leader.beforeChanges(keys);
            input.touch(keys);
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
                input.clearEntries();
                leader.entriesCleared(reason);
            }
        }

        @Override
        public void missed(String reason) {
            if (input.isLive()) {
                withdrawTrust(reason, server.source::withdrawTrust);
            }
        }

        @Override
        public void restarted() {
            if (input.isCatchingUpACopy()) {
                withdrawTrust(
                        "the database was restarted while no daemon followed it, and may have run with no binlog",
                        server.source::withdrawTrust);
            }
        }

        @Override
        public void redefined(String reason) {
            if (input.isLive()) {
                server.forgetInspection();
                withdrawTrust(reason, server.source::withdrawTrust);
            }
        }

        @Override
        public void uncertain(String reason) {
            if (input.isOpen()) {
                server.forgetInspection();
                input.setUncertainty(reason);
            }
        }

        @Override
        public void certain() {
            input.setUncertainty(null);
        }

        @Override
        public void inspected(InspectionResult tables) {
            server.onInspected(input, tables);
        }

        @Override
        public void tableSeen(TableName table) {
            if (server.seenTables.size() >= MAX_SEEN_TABLES) {
                server.seenTables.clear();
            }
            server.seenTables.add(table);
        }
    }
}
