package io.bloomgate.daemon.lead;

import io.bloomgate.daemon.source.connection.ServerStream;
import java.time.Duration;

/** The leader's leases, one on each filter. A daemon holds all of them or none. Each method throws if Redis fails. */
public interface Leases {
    /** Short, since a takeover is cheap and epochs make it safe. */
    Duration LENGTH = Duration.ofMillis(1200);

    /** The result of an attempt to take the leases. */
    enum Outcome {
        MINE,
        /** Another daemon holds them. */
        HELD,
        /** Nobody holds them, but this daemon must first give the last leader time to renew them. */
        LAPSED
    }

    /** Takes leases that have been given up, or whose holder is cut off while this daemon streams. Blocks. */
    Outcome take(boolean alsoIfLapsed, ServerStream.Contact contact);

    /** Does not wait for Redis. Returns false if an earlier renewal found that another daemon has taken a lease. */
    boolean renew(ServerStream.Contact contact);
}
