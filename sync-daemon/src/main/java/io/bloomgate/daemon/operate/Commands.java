package io.bloomgate.daemon.operate;

import io.bloomgate.daemon.Daemon;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.lead.LeaderRole;
import io.bloomgate.daemon.lead.LedFilter;
import io.bloomgate.daemon.publish.Publisher;
import io.bloomgate.daemon.rebuild.History;
import io.bloomgate.daemon.rebuild.Rebuilder;
import io.bloomgate.format.Mode;
import io.bloomgate.format.Tables;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What an operator can have the leader do. Each throws, or fails with, a {@link Refusal} that says why not. */
@Singleton
public class Commands {
    /** How long a cancel holds automatic rebuilds back. */
    public static final Duration DEFAULT_HOLD = Duration.ofMinutes(15);

    public static final Duration LONGEST_HOLD = Duration.ofDays(1);

    private static final Logger LOG = LoggerFactory.getLogger(Commands.class);
    private static final int MODE_SECONDS = 10;
    private static final int CANCEL_SECONDS = 30;

    private final Daemon daemon;
    private final StatusReader status;
    private final DroppedValues dropped = new DroppedValues();
    private final CommandThreads verifying =
            new CommandThreads(1, "Another verify is running. Try again when it has ended.");
    private final CommandThreads purging =
            new CommandThreads(1, "Another purge is running. Try again when it has ended.");
    private final CommandThreads explaining = new CommandThreads(4, "Too many keys are being looked up. Try again.");
    private final Map<String, Verification> verifications = new ConcurrentHashMap<>();
    private final Map<String, Purge> purges = new ConcurrentHashMap<>();

    Commands(Daemon daemon, StatusReader status) {
        this.daemon = daemon;
        this.status = status;
    }

    /** Completes when Redis serves a generation whose scan began after this call. */
    public CompletableFuture<History.Finished> rebuild(String name) {
        return followed(daemon.leading(), name).rebuilder().requestNow("forced");
    }

    /** Completes when the scan has stopped. */
    public CompletableFuture<Rebuilder.Cancellation> cancel(String name, Duration hold) {
        return filter(daemon.leading(), name)
                .rebuilder()
                .cancel(hold)
                .orTimeout(CANCEL_SECONDS, TimeUnit.SECONDS)
                .exceptionallyCompose(failure -> CompletableFuture.failedFuture(
                        failure instanceof TimeoutException
                                ? new Refusal("The rebuild has been told to stop, and still waits for a server. It ends"
                                        + " when that answers. See: bloomgate status")
                                : failure));
    }

    /** Cancelling the result ends the scan. */
    public CompletableFuture<Verification.Result> verify(String name) {
        LeaderRole leader = daemon.leading();
        LedFilter filter = followed(leader, name);
        Verification verification = new Verification(filter, leader.redis());
        CompletableFuture<Verification.Result> result = verifying.start(verification::run);
        verifications.put(name, verification);
        result.whenComplete((found, failure) -> {
            verification.stop();
            verifications.remove(name, verification);
            if (found != null && found.missing() > 0) {
                LOG.warn("A verify found that filter '{}' lacks {} keys in Redis.", name, found.missing());
            }
        });
        return result;
    }

    public Verification.Progress verifyProgress(String name) {
        Verification running = verifications.get(name);
        return running == null ? new Verification.Progress(0, 0) : running.progress();
    }

    public CompletableFuture<Explanation> explain(String name, String key) {
        KeyLookup lookup = lookup(name, key);
        return explaining.start(() -> lookup.explain(status.read()));
    }

    private KeyLookup lookup(String name, String key) {
        LeaderRole leader = daemon.leading();
        return new KeyLookup(followed(leader, name), leader.tables().publisher(), dropped, key);
    }

    /** Drops one key's entries in all of the filter's caches, and says how that went. */
    public CompletableFuture<String> drop(String name, String key) {
        KeyLookup lookup = lookup(name, key);
        LOG.info("The entries of one key of filter '{}' are dropped.", name);
        return lookup.drop();
    }

    /** Drops the cached entries, and leaves the bits. For the filter of tables, it says that each has changed. */
    public CompletableFuture<Purge.Result> purge(String name) {
        LeaderRole leader = daemon.leading();
        Publisher publisher = name.equals(Tables.FILTER)
                ? leader.tables().publisher()
                : filter(leader, name).publisher();
        Purge purge = new Purge(leader.redis(), publisher.storage().layout());
        CompletableFuture<Purge.Result> result = purging.start(() -> purge.entries(publisher));
        LOG.info("The cached entries of filter '{}' are purged.", name);
        purges.put(name, purge);
        result.whenComplete((done, failure) -> purges.remove(name, purge));
        return result;
    }

    public long purgeProgress(String name) {
        Purge running = purges.get(name);
        return running == null ? 0 : running.removed();
    }

    /** Completes when Redis has the mode in every partition. */
    public CompletableFuture<String> switchMode(String name, Mode mode) {
        Publisher publisher = filter(daemon.leading(), name).publisher();
        LOG.info("Filter '{}' is switched to {}.", name, mode.text());
        return publisher
                .switchMode(mode)
                .copy()
                .orTimeout(MODE_SECONDS, TimeUnit.SECONDS)
                .exceptionally(late -> {
                    throw new Refusal("The mode is not in Redis yet, and will be once the daemon can write there."
                            + " See: bloomgate status");
                })
                .thenApply(written -> {
                    if (written != mode) {
                        throw new Refusal("The switch to " + mode.text() + " was superseded by another command's, to "
                                + written.text() + ".");
                    }
                    return mode.text();
                });
    }

    private static LedFilter followed(LeaderRole leader, String name) {
        LedFilter filter = filter(leader, name);
        filter.refusal().or(leader.captures()::problem).ifPresent(reason -> {
            throw new Refusal(reason);
        });
        return filter;
    }

    private static LedFilter filter(LeaderRole leader, String name) {
        return leader.filters().stream()
                .filter(filter -> filter.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new Refusal("There is no filter '" + name + "'. This daemon has: "
                        + (leader.filters().isEmpty()
                                ? "none"
                                : leader.filters().stream().map(LedFilter::name).collect(Collectors.joining(", ")))));
    }
}
