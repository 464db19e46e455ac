package io.bloomgate.daemon.lead;

import com.google.common.base.Ticker;
import io.bloomgate.daemon.source.connection.ServerStream.Contact;
import java.time.Duration;

/**
 * Decides when this daemon tries for the lead, and when it offers it to another. The leases only keep daemons from
 * undoing each other's work. Epochs keep them correct.
 */
public final class Leadership {
    static final Duration RENEWAL_INTERVAL = Leases.LENGTH.dividedBy(4);
    static final Duration STANDBY_INTERVAL = Duration.ofMillis(50);

    /** A flush of Redis also ends a lease. A standby waits this long, so that a living leader can renew it. */
    static final Duration GRACE = Duration.ofMillis(500);

    /** After Redis has failed, the leader may take longer than this daemon to connect again. */
    static final Duration GRACE_AFTER_OUTAGE = Duration.ofMillis(2500);

    /** A leader that is cut off from the database keeps the lead for this long, in case it reconnects. */
    static final Duration PATIENCE = Duration.ofSeconds(2);

    private final Leases leases;
    private final Ticker ticker;
    private boolean leads;
    private long takesLapsedFrom;
    private long lastInContactAt;

    public Leadership(Leases leases, Ticker ticker) {
        this.leases = leases;
        this.ticker = ticker;
        // A daemon that starts and finds no leader has nobody to wait for.
        this.takesLapsedFrom = ticker.read();
        this.lastInContactAt = ticker.read();
    }

    /** Takes or renews the leases, and returns true if this daemon leads. If that throws, a leader stays one. */
    public boolean contend(Contact contact) {
        if (contact != Contact.CUT_OFF) {
            lastInContactAt = ticker.read();
        }
        boolean isReconnecting = contact == Contact.CUT_OFF && ticker.read() - lastInContactAt < PATIENCE.toNanos();
        Contact declared = isReconnecting ? Contact.CONNECTING : contact;
        try {
            if (leads) {
                leads = leases.renew(declared);
                waitFor(GRACE);
            } else {
                Leases.Outcome outcome = leases.take(ticker.read() - takesLapsedFrom >= 0, declared);
                leads = outcome == Leases.Outcome.MINE;
                if (outcome == Leases.Outcome.HELD) {
                    waitFor(GRACE);
                }
            }
        } catch (RuntimeException failure) {
            waitFor(GRACE_AFTER_OUTAGE);
            throw failure;
        }
        return leads;
    }

    /** Gives up the lead, because the filters have turned out to belong to another database. */
    public void standDown() {
        leads = false;
    }

    /** How long to wait before the next {@link #contend}. */
    public Duration interval() {
        return leads ? RENEWAL_INTERVAL : STANDBY_INTERVAL;
    }

    private void waitFor(Duration grace) {
        takesLapsedFrom = ticker.read() + grace.toNanos();
    }
}
