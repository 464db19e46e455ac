package io.bloomgate.sdk.internal.load;

import io.bloomgate.sdk.OverloadException;
import io.bloomgate.sdk.internal.model.CacheSettings;
import io.bloomgate.sdk.internal.model.Slot;
import io.bloomgate.sdk.internal.model.Value;
import io.bloomgate.sdk.internal.runtime.EventCounts;
import io.bloomgate.sdk.internal.store.LoadLease;
import io.bloomgate.sdk.internal.tables.TableFollower;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.atomic.AtomicLong;

/** Keeps at most one {@link SharedLoad} for each of a cache's keys in this process, which later calls join. */
public final class LoadCoordinator {
    /** Why a call needs a load. */
    public enum Reason {
        /** Redis has no answer. */
        NONE,
        /** The key's value has been evicted from this process, and Redis has not been asked. */
        EVICTED,
        /** Redis has no answer, and a replica has failed this call or given a row that is too old for it. */
        NOT_FROM_REPLICA,
        /** Redis has a value, but it may be older than the call allows. */
        OUTDATED,
        /** Redis has an entry, but one of the tables that it follows has changed. */
        TABLE_CHANGED,
        /** Redis has a value that is older than {@code maxStaleness}, and the call can fall back on it. */
        RELOAD,
        /** Redis says "absent", but the mode is not {@code enforce}, or the cache is in doubt. */
        NOT_ENFORCED,
        /** Redis says "absent", but no fence confirms it. */
        UNCONFIRMED,
        SPOT_CHECK,
        /** Redis has a value, but it is about to expire. */
        REFRESH,
        /** A self-check loads the key again, to test a rejection or a value. */
        RETRY;

        private LoadCap.Kind lane() {
            return switch (this) {
                case UNCONFIRMED, SPOT_CHECK -> LoadCap.Kind.DENIED;
                case RELOAD -> LoadCap.Kind.RELOAD;
                default -> LoadCap.Kind.ORDINARY;
            };
        }
    }

    private static final int MOST_MISSES = 8;
    private static final long SLOW_LOAD_NANOS = Duration.ofMillis(50).toNanos();

    private final String cache;
    private final LoadCap cap;
    private final NewRowGuesser newRows;

    private final AtomicLong sequence = new AtomicLong();
    private final ConcurrentMap<Slot, SharedLoad> bySlot = new ConcurrentHashMap<>();
    private final SharedLoad.Parts parts;

    /** Misses count it up and hits in Redis down, between 0 and {@link #MOST_MISSES}. A lost update does no harm. */
    private volatile int misses;

    public LoadCoordinator(
            LoadLease.Issuer leases,
            EventCounts stats,
            LoadCap cap,
            KeyRateLimiter keyRate,
            ReplicaPolicy replicas,
            TableFollower tables) {
        CacheSettings settings = leases.settings();
        this.cache = settings.name();

        this.cap = cap;
        this.newRows = new NewRowGuesser(settings.keyForms());

        this.parts = new SharedLoad.Parts(
                leases,
                settings.deadline(),
                stats,
                cap,
                keyRate,
                replicas,
                tables,
                sequence::incrementAndGet,
                bySlot::remove);
    }

    /** An outcome whose {@code asOf} is greater than this was learned by an action that began after now. */
    public long sequenceNow() {
        return sequence.get();
    }

    public void countRead(boolean hasMissed) {
        int counted = misses + (hasMissed ? 1 : -1);
        if (counted >= 0 && counted <= MOST_MISSES) {
            misses = counted;
        }
    }

    /**
     * True if most reads of Redis have lately missed, and a load of this key would ask for its lease at once. So a call
     * that hits after all has not waited for another's refresh, nor for the key's rate limit.
     */
    public boolean expectsMiss(Slot slot) {
        return misses > MOST_MISSES / 2
                && !bySlot.containsKey(slot)
                && parts.keyRate().delay(slot, false).isZero();
    }

    /** True if the key's load has been under way for so long that another process may have stored a value since. */
    public boolean isSlowToLoad(Slot slot) {
        SharedLoad load = bySlot.get(slot);
        return load != null && load.ageNanos() > SLOW_LOAD_NANOS;
    }

    /** Joins the key's load, or starts one. That fails if the key is unconfirmed and over the limit for such loads. */
    public CompletableFuture<SharedLoad.Outcome> join(Slot slot, LoadTask load, Reason reason, String skipLabel) {
        SharedLoad sharedLoad = bySlot.get(slot);
        boolean first = false;
        if (sharedLoad == null) {
            if (reason == Reason.UNCONFIRMED && !admitsUnconfirmed(slot)) {
                return CompletableFuture.failedFuture(new OverloadException("The filter of cache '" + cache
                        + "' cannot be confirmed, and keys that it denies have used up their share of loads."));
            }
            SharedLoad fresh = newLoad(slot, load, reason);
            SharedLoad other = bySlot.putIfAbsent(slot, fresh);
            first = other == null;
            sharedLoad = other == null ? fresh : other;
        }
        if (reason != Reason.NONE && reason != Reason.REFRESH) {
            sharedLoad.requirePrimary();
        }
        CompletableFuture<SharedLoad.Outcome> outcome = sharedLoad.join(
                load,
                reason != Reason.NONE && reason != Reason.EVICTED && reason != Reason.NOT_FROM_REPLICA,
                skipLabel,
                reason != Reason.REFRESH && reason != Reason.RETRY);
        if (first) {
            sharedLoad.start();
        } else {
            load.unblockBatch();
        }
        return outcome;
    }

    /** Starts a load that no other call can join, and that stores nothing. */
    public CompletableFuture<SharedLoad.Outcome> alone(Slot slot, LoadTask load, Reason reason) {
        SharedLoad sharedLoad = newLoad(slot, load, reason);
        CompletableFuture<SharedLoad.Outcome> outcome = sharedLoad.join(load, false, Value.UNLABELLED, true);
        sharedLoad.startAlone();
        return outcome;
    }

    private SharedLoad newLoad(Slot slot, LoadTask load, Reason reason) {
        return new SharedLoad(
                parts,
                slot,
                load,
                reason.lane(),
                reason == Reason.RELOAD || reason == Reason.TABLE_CHANGED || reason == Reason.EVICTED);
    }

    private boolean admitsUnconfirmed(Slot slot) {
        boolean admits = cap.allowsUnconfirmedLoad(newRows.isLikely(slot));
        newRows.remember(slot, admits);
        return admits;
    }

    /** Notes that the key has a row, which helps to guess the keys of new rows. */
    public void sawRow(Slot slot) {
        newRows.sawRow(slot.key());
    }

    /** True if the value is in the last tenth of its life, and no load is replacing it yet. */
    public boolean isDueForRefresh(Slot slot, Value value) {
        return value.life().compareTo(Duration.ZERO) <= 0 && !bySlot.containsKey(slot);
    }
}
