package io.bloomgate.daemon.readers;

import io.bloomgate.format.Report;
import java.util.Locale;
import java.util.function.ToLongFunction;

/**
 * What one or more caches have done, as an operator counts it.
 *
 * @param saved hits, rejections and shared loads: the requests that were answered with no load of their own
 * @param wouldReject in shadow mode, the keys that the filter would have rejected
 * @param wouldBeWrong of those, the ones that have a row
 * @param samples the audited values that could be judged, which leaves out the {@code varyingValues}
 * @param unfollowedLoads the loads that read a server which no daemon follows
 * @param spotChecks the requests for missing rows that were loaded all the same, to test the filter
 */
public record Figures(
        long requests,
        long saved,
        long hits,
        long rejections,
        long sharedLoads,
        long loads,
        long failedLoads,
        long unstoredLoads,
        long refusals,
        long staleHits,
        long wrongRejections,
        long wouldReject,
        long wouldBeWrong,
        long samples,
        long wrongValues,
        long varyingValues,
        long unfollowedLoads,
        long spotChecks) {
    /** {@code events}: gives the count for each of {@link Report#EVENTS}. */
    public static Figures of(ToLongFunction<String> events) {
        long hits = events.applyAsLong("near_hit") + events.applyAsLong("redis_hit");
        long rejections = Math.max(0, events.applyAsLong("rejection") - events.applyAsLong("overruled_rejection"));
        long sharedLoads = events.applyAsLong("shared_load");
        long wrongValues = events.applyAsLong("wrong_value");
        long varyingValues = events.applyAsLong("varying_value");
        return new Figures(
                events.applyAsLong("request"),
                hits + rejections + sharedLoads,
                hits,
                rejections,
                sharedLoads,
                events.applyAsLong("load"),
                events.applyAsLong("load_failure"),
                events.applyAsLong("unstored_load"),
                events.applyAsLong("overload") + events.applyAsLong("deadline"),
                events.applyAsLong("stale_hit"),
                events.applyAsLong("wrong_rejection"),
                events.applyAsLong("shadow_rejection"),
                events.applyAsLong("shadow_wrong"),
                // An audit and its outcome may come in different reports.
                Math.max(wrongValues, events.applyAsLong("audit") - varyingValues),
                wrongValues,
                varyingValues,
                events.applyAsLong("lagging_load"),
                events.applyAsLong("spot_check"));
    }

    /** Rounded down, so that it says 100 only if all were saved. Capped, since an undecodable value is read twice. */
    public String savedPercent() {
        return percent(saved, requests);
    }

    public String rightPercent() {
        return percent(samples - wrongValues, samples);
    }

    private static String percent(long part, long whole) {
        return String.format(Locale.ROOT, "%.1f %%", Math.min(100, Math.floor(1000.0 * part / whole) / 10));
    }
}
