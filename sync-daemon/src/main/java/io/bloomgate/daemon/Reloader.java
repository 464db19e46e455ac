package io.bloomgate.daemon;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.base.Stopwatch;
import io.bloomgate.daemon.config.ConfigFile;
import io.bloomgate.daemon.config.ConfiguredFilter;
import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.config.Reloadable;
import io.bloomgate.daemon.config.RootCause;
import io.bloomgate.daemon.config.Settings;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.lead.Coverage;
import io.bloomgate.daemon.lead.LeaderRole;
import io.bloomgate.daemon.lead.LedFilter;
import io.bloomgate.daemon.lead.Role;
import io.bloomgate.daemon.lead.Standby;
import io.bloomgate.daemon.redis.RedisErrors;
import jakarta.enterprise.event.Event;
import jakarta.inject.Singleton;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads the daemon's file again, checks all of it, and only then takes up its filters and replicas. */
@Singleton
public class Reloader {
    /**
     * What a reload has done. It is also fired as an event.
     *
     * @param needRestart the keys whose new values only a restart takes up
     * @param complete false if the daemon has taken the changes up, and still waits for a server to act on them
     */
    public record Reloaded(String file, List<String> changes, List<String> needRestart, boolean complete) {}

    private static final Logger LOG = LoggerFactory.getLogger(Reloader.class);
    private static final Duration PATIENCE = Duration.ofSeconds(20);
    private static final Duration LONGEST_LAG = Duration.ofSeconds(2);
    private static final Duration POLL = Duration.ofMillis(10);

    private final Daemon daemon;
    private final Deployment deployment;
    private final Event<Reloaded> reloaded;

    Reloader(Daemon daemon, Deployment deployment, Event<Reloaded> reloaded) {
        this.daemon = daemon;
        this.deployment = deployment;
        this.reloaded = reloaded;
    }

    /**
     * Blocks until the changes are in effect, but not for a scan. A second call waits, and reads the file in its turn.
     *
     * @throws Refusal if the file has not been taken up
     */
    public synchronized Reloaded reload() throws InterruptedException {
        Reloaded result;
        try {
            result = takeUpFile();
        } catch (Refusal | CompletionException e) {
            String cause = e instanceof Refusal ? e.getMessage() : RedisErrors.explain(RootCause.of(e));
            LOG.warn("A reload was refused. {}", cause);
            throw new Refusal(cause + "\nNothing was reloaded, and the running settings stay.");
        }
        LOG.info("Reloaded {}. Changes: {}", result.file(), result.changes());
        if (!result.needRestart().isEmpty()) {
            LOG.warn("These settings need a restart: {}", result.needRestart());
        }
        reloaded.fire(result);
        return result;
    }

    private Reloaded takeUpFile() throws InterruptedException {
        Path path = ConfigFile.inUse()
                .path()
                .orElseThrow(() -> new Refusal(
                        "This daemon was started without --config, and its environment cannot change. Restart it."));
        ConfigFile file = new ConfigFile(path);
        Reloadable running = daemon.running();
        Reloadable next = Reloadable.of(
                        file.check().getConfigMapping(Settings.class),
                        deployment.settings.keyPrefix(),
                        deployment.databases.get(0).url())
                .onServersOf(running);
        List<String> needRestart = file.needingRestartSince(ConfigFile.inUse());
        List<String> changes = next.changesSince(running);
        if (!changes.isEmpty()) {
            change(running, next);
        }
        boolean complete = changes.isEmpty()
                || await(
                        PATIENCE,
                        () -> daemon.role().filter(Reloader::isInEffect).isPresent());
        return new Reloaded(path.toString(), changes, needRestart, complete);
    }

    private void change(Reloadable running, Reloadable next) throws InterruptedException {
        Role role = daemon.role()
                .orElseThrow(() -> new Refusal(
                        "This daemon has not started yet. " + daemon.problem().orElse("")));
        List<FilterSpec> unchecked =
                next.filtersNotIn(running).stream().map(ConfiguredFilter::spec).toList();
        StartCheck.runInFull(deployment.databases, unchecked);
        try {
            daemon.parts().orElseThrow().leases().checkOwners(next.specs());
        } catch (Refusal foreign) {
            throw role instanceof Standby
                    ? new Refusal(
                            "This is a standby. If its leader is to get the same change, reload that first. Otherwise:\n"
                                    + foreign.getMessage())
                    : foreign;
        }
        if (role instanceof LeaderRole leader) {
            refuseLongReplay(leader, next);
        }
        Set<String> outdated = running.specs().stream()
                .filter(spec -> !next.specs().contains(spec))
                .map(FilterSpec::filter)
                .collect(Collectors.toSet());
        if (outdated.isEmpty() || !(role instanceof LeaderRole leader)) {
            daemon.apply(next, role);
            return;
        }
        try {
            if (!leader.coverage()
                    .withdraw(outdated)
                    .completeOnTimeout(false, PATIENCE.toSeconds(), SECONDS)
                    .join()) {
                throw new Refusal("The daemon cannot write to Redis just now. See: bloomgate status");
            }
            Thread.sleep(Coverage.HEARD_WITHIN.toMillis());
            daemon.apply(next, role);
        } finally {
            leader.coverage().endWithdrawal();
        }
    }

    /** The next binlog connection starts at the earliest checkpoint, and all fences wait until it has caught up. */
    private static void refuseLongReplay(LeaderRole leader, Reloadable next) throws InterruptedException {
        // If the stream itself is down or behind, the fences wait already.
        List<BinlogPosition> ends = leader.captures()
                .catchUp()
                .orTimeout(LONGEST_LAG.toSeconds(), SECONDS)
                .exceptionally(failure -> List.of())
                .join();
        for (LedFilter filter : leader.filters()) {
            boolean isReplayed = next.filter(filter.name())
                    .filter(own ->
                            own.spec().definitionOfKeys().equals(filter.spec().definitionOfKeys()))
                    .isPresent();
            if (isReplayed && !await(LONGEST_LAG, () -> filter.hasPassed(ends))) {
                throw new Refusal(
                        "Filter '" + filter.name() + "' is behind the binlog, as when one of its tables is"
                                + " locked. A reload would hold up every filter, so try again later, or restart the daemon. See: bloomgate status");
            }
        }
    }

    private static boolean await(Duration limit, BooleanSupplier condition) throws InterruptedException {
        Stopwatch time = Stopwatch.createStarted();
        while (!condition.getAsBoolean()) {
            if (time.elapsed().compareTo(limit) > 0) {
                return false;
            }
            Thread.sleep(POLL.toMillis());
        }
        return true;
    }

    private static boolean isInEffect(Role role) {
        return role instanceof LeaderRole leader
                ? leader.hasTakenOver()
                        && leader.captures().obstacle().isEmpty()
                        && leader.coverage().extendTo(leader.filters())
                : role instanceof Standby standby && standby.isWarm();
    }
}
