package io.bloomgate.daemon;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.bloomgate.daemon.config.Schedule;
import io.bloomgate.daemon.config.Source;
import io.bloomgate.daemon.publish.Generation;
import io.bloomgate.daemon.publish.Publisher;
import io.bloomgate.daemon.scan.Rebuild;
import io.bloomgate.daemon.scan.Rebuilder;
import io.bloomgate.daemon.stream.Capture;
import io.bloomgate.format.Layout;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What {@code GET /status} returns. */
public record Status(
        Role role, @Nullable String problem, @Nullable Long lagMillis, List<FilterStatus> filters) {
    /** Whether this daemon writes. */
    public enum Role {
        @JsonProperty("starting")
        STARTING,
        @JsonProperty("leader")
        LEADER,
        @JsonProperty("standby")
        STANDBY
    }

    /** Only a filter that is serving is vouched for. */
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

    /** How far a running scan has got. It is {@code yielding} while it backs off from a busy server. */
    public record Scan(long scanned, long expected, boolean yielding) {}

    /** {@code rows} counts the keys in the filter, which includes those deleted since the last rebuild. */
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
            Rebuilder.@Nullable Finished lastRebuild,
            @Nullable Instant nextRebuild,
            boolean trusted,
            double falsePositiveRate,
            double targetRate,
            long changes,
            long rebuildFailures,
            List<Rebuilder.Attempt> history) {}

    private record Verdict(State state, @Nullable String reason) {}

    public boolean ready() {
        return problem == null
                && filters.stream()
                        .allMatch(filter -> filter.state() == State.SERVING || filter.state() == State.STANDBY);
    }

    static Status of(
            Role role, @Nullable String problem, List<Source> sources, @Nullable Term term, Schedule schedule) {
        if (term == null) {
            State state = role == Role.STANDBY ? State.STANDBY : State.UNAVAILABLE;
            return new Status(
                    role,
                    problem,
                    null,
                    sources.stream().map(source -> idle(source, state)).toList());
        }
        Instant next = schedule.next().orElse(null);
        return new Status(
                role,
                problem,
                term.capture.lag().map(Duration::toMillis).orElse(null),
                term.filters.stream()
                        .map(filter -> of(filter, term.capture, next))
                        .toList());
    }

    private static FilterStatus idle(Source source, State state) {
        return new FilterStatus(
                source.filter(),
                source.toString(),
                state,
                null,
                null,
                0,
                0,
                0,
                0,
                0,
                0,
                0,
                null,
                null,
                null,
                false,
                0,
                0,
                0,
                0,
                List.of());
    }

    private static FilterStatus of(Filter filter, Capture capture, @Nullable Instant nextRebuild) {
        Rebuilder.Report rebuilds = filter.rebuilder.report();
        Verdict verdict = verdict(filter, capture, rebuilds);
        Optional<Generation> bits = filter.publisher().serving();
        Rebuild running = rebuilds.running();
        return new FilterStatus(
                filter.source.filter(),
                filter.source.toString(),
                verdict.state(),
                verdict.reason(),
                filter.publisher().mode().text(),
                bits.map(Generation::keys).orElse(0L),
                bits.map(Generation::capacity).orElse(0L),
                bits.map(each -> each.shape().totalBytes()).orElse(0L),
                bits.map(each -> (double) each.keys() / each.capacity()).orElse(0.0),
                rebuilds.count(),
                filter.publisher().repairs(),
                rebuilds.drift() + filter.driftCheck.confirmed(),
                running == null ? null : new Scan(running.scanned(), running.expected(), running.isYielding()),
                rebuilds.last(),
                nextRebuild,
                verdict.state() == State.SERVING,
                bits.map(Status::falsePositiveRate).orElse(0.0),
                filter.settings().falsePositiveRate(),
                filter.changes.sum(),
                rebuilds.failures(),
                rebuilds.history());
    }

    /** The chance that all of an absent key's bits are set, from the number of keys. */
    private static double falsePositiveRate(Generation bits) {
        int hashes = bits.shape().hashes();
        double size = (double) bits.shape().totalBytes() * Byte.SIZE;
        return Math.pow(-Math.expm1(-hashes * (double) bits.keys() / size), hashes);
    }

    private static Verdict verdict(Filter filter, Capture capture, Rebuilder.Report rebuilds) {
        Publisher publisher = filter.publisher();
        Optional<String> obstacle = filter.refusal().or(capture::obstacle);
        if (obstacle.isPresent()) {
            return new Verdict(State.UNAVAILABLE, obstacle.get());
        }
        if (publisher.serving().isEmpty() || rebuilds.last() == null) {
            return new Verdict(State.BUILDING, Objects.requireNonNullElse(rebuilds.failure(), filter.distrust()));
        }
        String trouble = publisher
                .failure()
                .map(cause -> Layout.unknownVersionIn(cause).orElse("Redis failed: " + cause))
                .orElse(rebuilds.failure());
        return new Verdict(publisher.vouchesForAll() ? State.SERVING : State.REPAIRING, trouble);
    }
}
