package io.bloomgate.daemon.operate;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.bloomgate.daemon.readers.CacheTables;
import io.bloomgate.daemon.readers.Reads;
import io.bloomgate.daemon.rebuild.History;
import io.bloomgate.daemon.source.visibility.ReplicaVisibility;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What {@code GET /status} returns.
 *
 * @param tables whether the daemon tells readers which tables change; null from a daemon of an earlier release
 * @param notices whether the database is protected, and what needs attention, the gravest first
 */
public record Status(
        Role role,
        @Nullable String problem,
        @Nullable Long lagMillis,
        @Nullable Verdict tables,
        List<FilterStatus> filters,
        @JsonSetter(nulls = Nulls.AS_EMPTY) List<CacheStatus> caches,
        List<ReplicaVisibility.ReplicaStatus> replicas,
        List<Notice> notices) {
    /** Whether this daemon writes. */
    public enum Role {
        @JsonProperty("starting")
        STARTING,
        @JsonProperty("leader")
        LEADER,
        @JsonProperty("standby")
        STANDBY
    }

    /** A filter's state. Only {@code SERVING} means that fences confirm all of it. */
    public enum State {
        @JsonProperty("serving")
        SERVING,
        @JsonProperty("building")
        BUILDING,
        @JsonProperty("repairing")
        REPAIRING,
        @JsonProperty("unavailable")
        UNAVAILABLE,
        @JsonProperty("standby")
        STANDBY
    }

    /** A state, and what keeps it from being better. */
    public record Verdict(State state, @Nullable String reason) {}

    /** How far a running scan has got. It is {@code yielding} while it backs off from a busy server. */
    public record Scan(long scanned, long expected, boolean yielding) {}

    /**
     * One filter.
     *
     * @param rows the keys in the filter, which includes those deleted since the last rebuild
     * @param gate false if it only evicts
     * @param heldUntil since a cancel, the daemon begins no rebuild by itself before then
     * @param reads null unless this daemon leads
     * @param evictedBy null unless this daemon leads
     */
    public record FilterStatus(
            String name,
            String source,
            State state,
            @Nullable String reason,
            @Nullable String mode,
            long rows,
            long capacity,
            long bytes,
            double fill,
            long rebuilds,
            long repairs,
            long drift,
            @Nullable Scan scan,
            History.@Nullable Finished lastRebuild,
            @Nullable Instant nextRebuild,
            boolean trusted,
            double falsePositiveRate,
            double targetRate,
            long changes,
            long rebuildFailures,
            List<History.Attempt> history,
            List<DoubtedCache> doubtedCaches,
            boolean gate,
            @Nullable Instant heldUntil,
            @Nullable Reads reads,
            @Nullable Evictors evictedBy) {}

    /**
     * A cache that rejects nothing, because a load has proved a rejection wrong.
     *
     * @param key one that its loader finds and the filter's tables lack, once the daemon has looked it up
     */
    public record DoubtedCache(
            String cache, String reason, @Nullable String key) {}

    /**
     * One cache that readers have reported, with or without a filter.
     *
     * @param filter empty if it has none
     * @param counts null if only its tables have been reported
     * @param latelyWrong true if an audit has found a wrong value in it within the last ten minutes
     * @param whyOld the known causes for which one of its values may be old
     * @param whyNotAudited null unless its settings turn the audit off
     * @param silent true if no reader has reported it lately
     * @param lacksFilter true while readers use it with a filter that this daemon lacks
     */
    public record CacheStatus(
            String name,
            String filter,
            Reads.@Nullable Spans counts,
            boolean latelyWrong,
            CacheTables reads,
            @JsonSetter(nulls = Nulls.AS_EMPTY) List<String> whyOld,
            @Nullable String whyNotAudited,
            boolean silent,
            boolean lacksFilter) {}

    /** True if a cache has rejected a row that exists, has held a wrong value, or uses a filter that is missing. */
    public boolean doubtsACache() {
        return caches.stream().anyMatch(cache -> cache.latelyWrong() || cache.lacksFilter())
                || filters.stream().anyMatch(filter -> !filter.doubtedCaches().isEmpty());
    }

    public boolean ready() {
        return problem == null
                && Stream.concat(
                                Stream.ofNullable(tables).map(Verdict::state),
                                filters.stream().map(FilterStatus::state))
                        .allMatch(state -> state == State.SERVING || state == State.STANDBY);
    }
}
