package io.bloomgate.daemon.lead;

import io.bloomgate.daemon.source.connection.ServerStream;
import java.time.Duration;

/** The leader's leases, one on each filter. A daemon holds all of them or none. Each method throws if Redis fails. */
public interface Leases {
    /** Short, since a takeover is cheap and epochs make it safe. */
    Duration LENGTH = Duration.ofMillis(1200);

    /** How an attempt to take them has ended. */
    enum Outcome {
        MINE,
        /** By another daemon. */
        HELD,
        /** Nobody holds them, and this daemon was not to take them yet. */
        LAPSED
    }

    /** Takes leases that have been given up, or whose holder is cut off while this daemon streams. Blocks. */
    Outcome take(boolean alsoIfLapsed, ServerStream.Contact contact);

    /** False once another daemon has taken one. It does not wait for Redis, and so tells of earlier renewals. */
    boolean renew(ServerStream.Contact contact);
}
