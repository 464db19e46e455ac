package io.bloomgate.sdk.internal.store;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.common.base.Splitter;
import io.bloomgate.format.Reply;
import io.bloomgate.sdk.Route;
import io.bloomgate.sdk.internal.model.ValueLabel;
import java.util.List;

/**
 * What may be stored under a lease, as {@code acquire.lua} has said. The holder makes the entry's label from this,
 * which would take Redis many times as long in Lua.
 *
 * @param leasedAt Redis's time, in milliseconds, between the local times {@code askedAt} and {@code answeredAt}
 * @param longestLife in milliseconds from the lease, for a value that may predate a change; otherwise 0
 */
record LeaseTerms(
        long askedAt, long leasedAt, long answeredAt, String standing, String era, String markerEra, long longestLife) {
    /** The share of its life after which an entry is due to be refreshed. */
    private static final double DUE = 0.9;

    static LeaseTerms of(Reply leased, long askedAt, long answeredAt) {
        List<String> terms = Splitter.on(' ').splitToList(leased.text(1));
        return new LeaseTerms(
                askedAt,
                Long.parseLong(terms.get(0)),
                answeredAt,
                terms.get(1),
                terms.get(2),
                terms.get(3),
                Long.parseLong(terms.get(4)));
    }

    boolean allowsMarker() {
        return !markerEra.equals("none");
    }

    boolean allowsReplica() {
        return standing.equals(ValueLabel.FROM_REPLICA);
    }

    /** The earliest that Redis's clock can have shown at this local time. */
    long earliestAt(long nanos) {
        return NANOSECONDS.toMillis(MILLISECONDS.toNanos(leasedAt) + (nanos - answeredAt));
    }

    /** The latest that it can have shown. Both clocks were rounded down. */
    long latestAt(long nanos) {
        return leasedAt + NANOSECONDS.toMillis(nanos - askedAt) + 1;
    }

    /** The text that {@link ValueLabel} parses. The times are on Redis's clock. */
    String label(boolean isValue, long now, long life, Route route, String markAndDependencies, long readAt) {
        String status = route == Route.REPLICA ? ValueLabel.FROM_REPLICA : allowsReplica() ? "settled" : standing;
        return (isValue ? "value " + era : "marker " + markerEra) + " " + (now + life) + " "
                + (now + (long) Math.ceil(life * DUE)) + " " + status + "@" + markAndDependencies + " " + readAt;
    }
}
