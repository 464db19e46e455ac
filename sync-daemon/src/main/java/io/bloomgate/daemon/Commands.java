package io.bloomgate.daemon;

import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.publish.Publisher;
import io.bloomgate.daemon.scan.Rebuilder;
import io.bloomgate.format.Mode;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What an operator can have the leader do. Each throws, or fails with, a {@link Refusal} that says why not. */
@Singleton
public class Commands {
    /** How long after a cancel the daemon begins no rebuild of its own accord. */
    public static final Duration DEFAULT_HOLD = Duration.ofMinutes(15);

    public static final Duration LONGEST_HOLD = Duration.ofDays(1);

    private static final Logger LOG = LoggerFactory.getLogger(Commands.class);
    private static final int MODE_SECONDS = 10;

    private final Daemon daemon;

    Commands(Daemon daemon) {
        this.daemon = daemon;
    }

    /** Completes when Redis serves a generation whose scan began after this call. */
    public CompletableFuture<Rebuilder.Finished> rebuild(String name) {
        Term term = daemon.leading();
        Filter filter = filter(term, name);
        filter.refusal().or(term.capture::problem).ifPresent(reason -> {
            throw new Refusal(reason);
        });
        return filter.rebuilder.requestNow("forced");
    }

    /** Completes when the scan has stopped. */
    public CompletableFuture<Rebuilder.Cancellation> cancel(String name, Duration hold) {
        return filter(daemon.leading(), name).rebuilder.cancel(hold);
    }

    /** Completes when Redis has the mode in every partition. */
    public CompletableFuture<String> switchMode(String name, Mode mode) {
        Publisher publisher = filter(daemon.leading(), name).publisher();
        LOG.info("Filter '{}' is switched to {}.", name, mode.text());
        return publisher
                .switchMode(mode)
                .thenApply(written -> mode.text())
                .orTimeout(MODE_SECONDS, TimeUnit.SECONDS)
                .exceptionally(late -> {
                    throw new Refusal("The mode is not in Redis yet, and will be once the daemon can write there."
                            + " See: bloomgate status");
                });
    }

    private static Filter filter(Term term, String name) {
        return term.filters.stream()
                .filter(filter -> filter.source.filter().equals(name))
                .findFirst()
                .orElseThrow(() -> new Refusal("There is no filter '" + name + "'. This daemon has: "
                        + term.filters.stream()
                                .map(filter -> filter.source.filter())
                                .collect(Collectors.joining(", "))));
    }
}
