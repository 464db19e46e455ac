package io.bloomgate.daemon.rebuild;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One filter's rebuilds since this daemon took the lead.
 *
 * @param attempts only the last few, the latest first
 */
public record History(List<Attempt> attempts, @Nullable Finished lastBuilt, long built, long failed, long drift) {
    static final History EMPTY = new History(List.of(), null, 0, 0, 0);

    private static final int MAX_ATTEMPTS = 20;

    /** A rebuild that has succeeded. */
    public record Finished(String cause, Instant finishedAt, long millis, long rows, long drift) {}

    /** How an attempt ended. */
    public enum Outcome {
        @JsonProperty("built")
        BUILT,
        @JsonProperty("failed")
        FAILED,
        @JsonProperty("cancelled")
        CANCELLED,
        /** Trust was withdrawn meanwhile, so it was begun again. */
        @JsonProperty("restarted")
        RESTARTED
    }

    /** An attempt that has ended, in whatever way. {@code reason} says why it built nothing. */
    public record Attempt(
            String cause,
            Outcome outcome,
            Instant finishedAt,
            long millis,
            long rows,
            long drift,
            @Nullable String reason) {}

    History with(Finished finished) {
        Attempt attempt = new Attempt(
                finished.cause,
                Outcome.BUILT,
                finished.finishedAt,
                finished.millis,
                finished.rows,
                finished.drift,
                null);
        return new History(latest(attempt), finished, built + 1, failed, drift + finished.drift);
    }

    History withInherited(Finished finished) {
        return new History(attempts, finished, built, failed, drift);
    }

    History withUnfinished(Attempt attempt) {
        return new History(
                latest(attempt), lastBuilt, built, failed + (attempt.outcome == Outcome.FAILED ? 1 : 0), drift);
    }

    private List<Attempt> latest(Attempt attempt) {
        return Stream.concat(Stream.of(attempt), attempts.stream())
                .limit(MAX_ATTEMPTS)
                .toList();
    }
}
