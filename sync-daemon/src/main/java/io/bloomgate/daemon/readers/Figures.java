package io.bloomgate.daemon.readers;

import java.util.Locale;
import java.util.function.ToLongFunction;

/**
 * What one or more caches have done, as an operator counts it.
 *
 * @param saved requests that were answered with no load, and so kept from the database
 * @param wouldReject in shadow mode, the keys that the filter would have rejected
 * @param wouldBeWrong of those, the ones that have a row
 */
public record Figures(
        long requests,
        long hits,
        long rejections,
        long loads,
        long refusals,
        long staleHits,
        long wrongRejections,
        long saved,
        long wouldReject,
        long wouldBeWrong) {

    static Figures of(ToLongFunction<String> events) {
        long requests = events.applyAsLong("request");
        long loads = events.applyAsLong("load");
        long refusals = events.applyAsLong("overload") + events.applyAsLong("deadline");
        return new Figures(
                requests,
                events.applyAsLong("near_hit") + events.applyAsLong("redis_hit"),
                events.applyAsLong("rejection"),
                loads,
                refusals,
                events.applyAsLong("stale_hit"),
                events.applyAsLong("wrong_rejection"),
                Math.max(0, requests - loads - refusals),
                events.applyAsLong("shadow_rejection"),
                events.applyAsLong("shadow_wrong"));
    }

    /** Rounded down, so that it says 100 only if no request was loaded or refused. */
    public String savedPercent() {
        return String.format(Locale.ROOT, "%.1f %%", Math.floor(1000.0 * saved / Math.max(1, requests)) / 10);
    }
}
