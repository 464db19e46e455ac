package io.bloomgate.daemon.operate;

import com.google.common.collect.Comparators;
import io.bloomgate.daemon.Daemon;
import io.bloomgate.daemon.Deployment;
import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.config.Schedule;
import io.bloomgate.daemon.filter.Generation;
import io.bloomgate.daemon.lead.FollowedFilter;
import io.bloomgate.daemon.lead.LeaderRole;
import io.bloomgate.daemon.lead.LedFilter;
import io.bloomgate.daemon.lead.Standby;
import io.bloomgate.daemon.operate.Status.CacheStatus;
import io.bloomgate.daemon.operate.Status.FilterStatus;
import io.bloomgate.daemon.operate.Status.Role;
import io.bloomgate.daemon.operate.Status.Scan;
import io.bloomgate.daemon.operate.Status.State;
import io.bloomgate.daemon.operate.Status.Verdict;
import io.bloomgate.daemon.publish.Publisher;
import io.bloomgate.daemon.readers.Reads;
import io.bloomgate.daemon.rebuild.DriftCheck;
import io.bloomgate.daemon.rebuild.History;
import io.bloomgate.daemon.rebuild.Rebuild;
import io.bloomgate.daemon.rebuild.Rebuilder;
import io.bloomgate.daemon.redis.RedisErrors;
import io.bloomgate.daemon.source.connection.ChangeCapture;
import io.bloomgate.format.KeyEncoding;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the {@link Status} off the daemon's parts. */
@Singleton
public class StatusReader {

    private final Daemon daemon;
    private final Deployment deployment;
    private final Schedule schedule;

    StatusReader(Daemon daemon, Deployment deployment) {
        this.daemon = daemon;
        this.deployment = deployment;
        this.schedule = new Schedule(deployment.settings.rebuildCron());
    }

    public Status read() {
        String problem = daemon.problem().orElse(null);
        var role = daemon.role().orElse(null);
        if (role instanceof LeaderRole leader) {
            Instant next = schedule.next().orElse(null);
            ChangeCapture captures = leader.captures();
            Long lagMillis = captures.lag().map(Duration::toMillis).orElse(null);
            List<LedFilter> led = List.copyOf(leader.filters());
            List<FilterStatus> filters =
                    led.stream().map(filter -> of(filter, captures, next)).toList();
            Notices.Outage redis = problem == null ? null : new Notices.Outage(deployment.redisAddress(), problem);
            Notices.Outage database = captures.outage()
                    .map(failed -> new Notices.Outage(failed.getKey(), failed.getValue()))
                    .orElse(null);
            Verdict tables = verdictOfTables(leader.tables().publisher(), captures);
            boolean isCurrent = problem == null
                    && tables.state() == State.SERVING
                    && (lagMillis == null || lagMillis <= Notices.WORRYING_LAG_MILLIS);
            Reads unfiltered = leader.tables().unfilteredReads();
            List<CacheStatus> caches = new CacheStatuses(
                            filters, led.stream().map(LedFilter::spec).toList(), unfiltered, isCurrent)
                    .of(leader.tables().tablesOfCaches());
            return new Status(
                    Role.LEADER,
                    problem,
                    lagMillis,
                    tables,
                    filters,
                    caches,
                    captures.replicas(),
                    withDifference(
                            Notices.whileLeading(filters, caches, tables, unfiltered, lagMillis, redis, database)));
        }
        if (role instanceof Standby standby) {
            return new Status(
                    Role.STANDBY,
                    problem,
                    null,
                    verdict(standby),
                    standby.following().filters().stream()
                            .map(filter -> withoutFigures(filter.spec(), verdict(filter, standby)))
                            .toList(),
                    List.of(),
                    standby.following().captures().replicas(),
                    withDifference(Notices.whileStandingBy(problem)));
        }
        return new Status(
                Role.STARTING,
                problem,
                null,
                new Verdict(State.UNAVAILABLE, null),
                deployment.specs.stream()
                        .map(spec -> withoutFigures(spec, new Verdict(State.UNAVAILABLE, null)))
                        .toList(),
                List.of(),
                List.of(),
                Notices.whileStarting(problem));
    }

    private List<Notice> withDifference(List<Notice> notices) {
        Optional<Notice> differing = daemon.differenceFromOthers()
                .map(detail -> new Notice(Notice.Tone.WARNING, "The daemons' settings differ", detail));
        return Stream.concat(notices.stream(), differing.stream()).toList();
    }

    /** A standby is not ready until it could take over, so that a rolling deploy waits for it. */
    private static Verdict verdict(Standby standby) {
        Optional<String> problem = standby.following().captures().problem();
        if (problem.isPresent() || !standby.isWarm()) {
            return new Verdict(
                    State.UNAVAILABLE,
                    problem.orElse("This daemon is copying the bits, and catching up with the binlog."));
        }
        return new Verdict(State.STANDBY, null);
    }

    private static Verdict verdict(FollowedFilter filter, Standby standby) {
        Verdict ofAll = verdict(standby);
        if (ofAll.state() != State.STANDBY) {
            return ofAll;
        }
        return new Verdict(
                State.STANDBY,
                filter.state().serving().isPresent()
                        ? null
                        : filter.refusal().orElse("This daemon has no copy of the bits yet."));
    }

    private FilterStatus withoutFigures(FilterSpec spec, Verdict verdict) {
        return new FilterStatus(
                spec.filter(),
                spec.toString(),
                verdict.state(),
                verdict.reason(),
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
                daemon.running()
                        .filter(spec.filter())
                        .map(filter -> filter.settings().falsePositiveRate())
                        .orElse(0.0),
                0,
                0,
                List.of(),
                List.of(),
                spec.gate(),
                null,
                null,
                null);
    }

    private static FilterStatus of(LedFilter filter, ChangeCapture captures, @Nullable Instant nextRebuild) {
        Rebuilder.Report rebuilds = filter.rebuilder().report();
        Verdict verdict = verdict(filter, captures, rebuilds);
        Optional<Generation> bits =
                filter.state().serving().filter(each -> filter.spec().gate());
        History history = rebuilds.history();
        Rebuild running = rebuilds.running();
        return new FilterStatus(
                filter.name(),
                filter.spec().toString(),
                verdict.state(),
                verdict.reason(),
                filter.publisher().mode().text(),
                bits.map(Generation::keys).orElse(0L),
                bits.map(Generation::capacity).orElse(0L),
                bits.map(each -> each.shape().totalBytes()).orElse(0L),
                bits.map(each -> (double) each.keys() / each.capacity()).orElse(0.0),
                history.built(),
                filter.publisher().repairs(),
                history.drift() + filter.driftCheck().confirmed(),
                running == null ? null : new Scan(running.scanned(), running.expected(), running.isYielding()),
                filter.spec().gate() ? history.lastBuilt() : null,
                nextRebuild == null || !filter.spec().gate()
                        ? null
                        : Comparators.max(nextRebuild, Objects.requireNonNullElse(rebuilds.heldUntil(), nextRebuild)),
                verdict.state() == State.SERVING,
                bits.map(StatusReader::falsePositiveRate).orElse(0.0),
                filter.settings().falsePositiveRate(),
                filter.changes(),
                history.failed(),
                history.attempts(),
                doubtedCaches(filter),
                filter.spec().gate(),
                Optional.ofNullable(rebuilds.heldUntil())
                        .filter(Instant.now()::isBefore)
                        .orElse(null),
                filter.reads(),
                Evictors.of(
                        filter.spec(),
                        filter.shards()
                                .map(shards -> !shards.encoding().equals(KeyEncoding.WHOLE_TABLE))
                                .orElse(true)));
    }

    private static List<Status.DoubtedCache> doubtedCaches(LedFilter filter) {
        return filter.publisher().objections().keysNotInTables().entrySet().stream()
                .map(cache -> new Status.DoubtedCache(
                        cache.getKey(),
                        DriftCheck.explainDoubt(
                                filter.name(),
                                filter.spec().toString(),
                                cache.getValue().isPresent()),
                        cache.getValue().orElse(null)))
                .toList();
    }

    /** The chance that all of an absent key's bits are set, from the number of keys. */
    private static double falsePositiveRate(Generation bits) {
        int hashes = bits.shape().hashes();
        double size = (double) bits.shape().totalBytes() * Byte.SIZE;
        return Math.pow(-Math.expm1(-hashes * (double) bits.keys() / size), hashes);
    }

    private static Verdict verdictOfTables(Publisher publisher, ChangeCapture captures) {
        return captures.obstacle()
                .map(obstacle -> new Verdict(State.UNAVAILABLE, obstacle))
                .orElseGet(() -> new Verdict(
                        publisher.confirmsAll() ? State.SERVING : State.REPAIRING,
                        publisher.failure().map(RedisErrors::explain).orElse(null)));
    }

    private static Verdict verdict(LedFilter filter, ChangeCapture captures, Rebuilder.Report rebuilds) {
        Publisher publisher = filter.publisher();
        Optional<String> obstacle = filter.refusal().or(captures::obstacle).or(filter::whyNoFences);
        if (obstacle.isPresent()) {
            return new Verdict(State.UNAVAILABLE, obstacle.get());
        }
        if (!rebuilds.isBuilt()) {
            return new Verdict(State.BUILDING, Objects.requireNonNullElse(rebuilds.failure(), filter.whyUntrusted()));
        }
        String trouble = publisher.failure().map(RedisErrors::explain).orElse(rebuilds.failure());
        return new Verdict(publisher.confirmsAll() ? State.SERVING : State.REPAIRING, trouble);
    }
}
