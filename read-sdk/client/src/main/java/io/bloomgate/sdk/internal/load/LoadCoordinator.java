package io.bloomgate.sdk.internal.load;

import io.bloomgate.sdk.OverloadException;
import io.bloomgate.sdk.internal.model.CacheSettings;
import io.bloomgate.sdk.internal.model.Slot;
import io.bloomgate.sdk.internal.model.Value;
import io.bloomgate.sdk.internal.runtime.EventCounts;
import io.bloomgate.sdk.internal.store.LoadLease;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.atomic.AtomicLong;

/** One cache's loads under way in this process: at most one {@link SharedLoad} for each key. */
public final class LoadCoordinator {
    /** Why a key is loaded although Redis has an answer. */
    public enum Reason {
        /** Redis has no answer. */
        NONE,
        /** The same, but a replica has failed this call, or has answered what it cannot use. */
        NOT_FROM_REPLICA,
        /** Redis has a value, but it may be older than the call allows. */
        OUTDATED,
        /** Redis has a value that is older than {@code maxStaleness}, and the call can fall back on it. */
        RELOAD,
        /** Redis says "absent", but the mode is not {@code enforce}, or the cache is in doubt. */
        NOT_ENFORCED,
        /** Redis says "absent", but no fence confirms it. */
        UNCONFIRMED,
        SPOT_CHECK,
        /** Redis has a value, but it is about to expire. */
        REFRESH,
        /** The key has proved a rejection wrong, or its loader seems to lag, and it is tried again. */
        RETRY;

        private LoadCap.Kind lane() {
            return switch (this) {
                case UNCONFIRMED, SPOT_CHECK -> LoadCap.Kind.DENIED;
                case RELOAD -> LoadCap.Kind.RELOAD;
                default -> LoadCap.Kind.ORDINARY;
            };
        }
    }

    private final String cache;

    private final LoadCap cap;
    private final NewRowGuesser newRows;

    private final AtomicLong sequence = new AtomicLong();
    private final ConcurrentMap<Slot, SharedLoad> bySlot = new ConcurrentHashMap<>();
    private final SharedLoad.Parts parts;

    public LoadCoordinator(
            LoadLease.Issuer leases, EventCounts stats, LoadCap cap, KeyRateLimiter keyRate, ReplicaPolicy replicas) {
        CacheSettings settings = leases.settings();
        this.cache = settings.name();

        this.cap = cap;
        this.newRows = new NewRowGuesser(settings.keyForms());

        this.parts = new SharedLoad.Parts(
                leases, settings.deadline(), stats, cap, keyRate, replicas, sequence::incrementAndGet, bySlot::remove);
    }

    /** An outcome whose {@code asOf} is greater than this was learned by an action that began after now. */
    public long sequenceNow() {
        return sequence.get();
    }

    /** Joins the key's flight, or starts one if the cap allows it. */
    public CompletableFuture<SharedLoad.Outcome> join(Slot slot, LoadTask load, Reason reason, String skipLabel) {
        SharedLoad sharedLoad = bySlot.get(slot);
        boolean first = false;
        if (sharedLoad == null) {
            if (reason == Reason.UNCONFIRMED && !admitsUnconfirmed(slot)) {
                return CompletableFuture.failedFuture(new OverloadException("The filter of cache '" + cache
                        + "' cannot be confirmed, and keys that it denies have used up their share of loads."));
            }
            SharedLoad fresh = new SharedLoad(parts, slot, load, reason.lane());
            SharedLoad other = bySlot.putIfAbsent(slot, fresh);
            first = other == null;
            sharedLoad = other == null ? fresh : other;
        }
        if (reason != Reason.NONE && reason != Reason.REFRESH) {
            sharedLoad.requirePrimary();
        }
        CompletableFuture<SharedLoad.Outcome> outcome = sharedLoad.join(
                load,
                reason != Reason.NONE && reason != Reason.NOT_FROM_REPLICA,
                skipLabel,
                reason != Reason.REFRESH && reason != Reason.RETRY);
        if (first) {
            sharedLoad.start();
        } else {
            load.unblockBatch();
        }
        return outcome;
    }

    /** A flight that no other call can join, and that stores nothing. */
    public CompletableFuture<SharedLoad.Outcome> alone(Slot slot, LoadTask load, Reason reason) {
        SharedLoad sharedLoad = new SharedLoad(parts, slot, load, reason.lane());
        CompletableFuture<SharedLoad.Outcome> outcome = sharedLoad.join(load, false, Value.UNLABELLED, true);
        sharedLoad.startAlone();
        return outcome;
    }

    private boolean admitsUnconfirmed(Slot slot) {
        boolean admits = cap.allowsUnconfirmedLoad(newRows.isLikely(slot));
        newRows.remember(slot, admits);
        return admits;
    }

    /** The key has a row, which tells where new rows are to be expected. */
    public void sawRow(Slot slot) {
        newRows.sawRow(slot.key());
    }

    /** A value that is read in the last tenth of its life is loaded again, while callers go on getting it. */
    public boolean isDueForRefresh(Slot slot, Value value) {
        return value.life().compareTo(Duration.ZERO) <= 0 && !bySlot.containsKey(slot);
    }
}
