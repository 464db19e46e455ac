package io.bloomgate.daemon.lead;

import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableMap;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.daemon.config.ConfiguredFilter;
import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.config.Reloadable;
import io.bloomgate.daemon.config.Settings;
import io.bloomgate.daemon.rebuild.MemoryAdmission;
import io.bloomgate.daemon.redis.Replies;
import io.bloomgate.daemon.source.connection.ChangeCapture;
import io.bloomgate.daemon.source.debezium.DebeziumStream;
import io.bloomgate.daemon.source.server.Database;
import io.bloomgate.format.RedisPort;
import io.bloomgate.format.Shape;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** All filters, and the streams that feed them. They run for as long as the daemon, whether it leads or not. */
public final class Following implements AutoCloseable {
    /** In the order of their names. Only a reload replaces it. */
    private volatile ImmutableMap<FollowedFilter, ConfiguredFilter> filters = ImmutableMap.of();

    private final RedisPort redis;
    private final List<Database> databases;
    private final FollowedTables tables;
    private final ChangeCapture captures;

    /** The size of each filter's latest copy from Redis, which may not be serving yet. */
    @GuardedBy("this")
    private final Map<FollowedFilter, Long> copyBytes = new HashMap<>();

    /** It has no filter until it is {@linkplain #configure configured}. */
    public Following(List<Database> databases, RedisPort redis, Settings settings) {
        this.redis = redis;
        this.databases = databases;
        tables = new FollowedTables(databases.size());
        captures = new ChangeCapture(
                databases,
                server -> filters().stream().map(filter -> filter.on(server)).toList(),
                tables::on,
                settings,
                DebeziumStream::open);
    }

    /**
     * The streams take these settings up at their next restart. A filter with the same settings stays as it is, and one
     * with the same tables and key keeps its bits. None that is changed or removed may have a leader.
     */
    public synchronized void configure(Reloadable next) {
        filters = next.filters().stream().collect(toImmutableMap(this::follow, configured -> configured));
        copyBytes.keySet().retainAll(filters.keySet());
        for (int nth = 0; nth < databases.size(); nth++) {
            databases.get(nth).setReplicas(next.servers().get(nth).replicas());
        }
    }

    private FollowedFilter follow(ConfiguredFilter next) {
        FilterSpec spec = next.spec();
        return filters().stream()
                .filter(old -> old.spec().filter().equals(next.name())
                        && old.spec().definitionOfKeys().equals(spec.definitionOfKeys()))
                .findFirst()
                .map(old -> configurationOf(old).isSameAs(next)
                        ? old
                        : new FollowedFilter(spec, old.state(), databases, redis))
                .orElseGet(() -> new FollowedFilter(spec, databases, redis));
    }

    public List<FollowedFilter> filters() {
        return filters.keySet().asList();
    }

    ConfiguredFilter configurationOf(FollowedFilter filter) {
        return requireNonNull(filters.get(filter));
    }

    List<Database> databases() {
        return databases;
    }

    FollowedTables tables() {
        return tables;
    }

    public ChangeCapture captures() {
        return captures;
    }

    /** False once a bug has ended the stream's thread. */
    public boolean isAlive() {
        return captures.isAlive();
    }

    /** The first step of a handover, for each of these filters, in their order. */
    CompletableFuture<List<Handover>> read(List<FollowedFilter> wanted) {
        return Replies.all(wanted.stream()
                .map(filter -> Handover.read(filter.storage(), filter.state(), shape -> fitsHeap(filter, shape)))
                .toList());
    }

    /** Bits that do not fit are not copied. The rebuild that follows then fails, and names the heap to set. */
    private synchronized boolean fitsHeap(FollowedFilter filter, Shape shape) {
        copyBytes.put(filter, shape.totalBytes());
        Map<FollowedFilter, Long> sizes = new HashMap<>(copyBytes);
        filters()
                .forEach(each -> each.state()
                        .serving()
                        .ifPresent(bits -> sizes.put(each, bits.shape().totalBytes())));
        boolean fits = MemoryAdmission.fitsHeap(
                List.copyOf(sizes.values()), Runtime.getRuntime().maxMemory());
        if (!fits) {
            copyBytes.remove(filter);
        }
        return fits;
    }

    @Override
    public void close() {
        captures.close();
    }
}
