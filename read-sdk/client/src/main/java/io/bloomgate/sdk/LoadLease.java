package io.bloomgate.sdk;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.bloomgate.format.Reply;
import io.bloomgate.format.Stamp;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The right to load one slot and write it back. It is renewed until it is given up, and an eviction voids it. */
final class LoadLease {
    /** Short enough that another process takes over from a dead holder within the default deadline. */
    static final Duration LENGTH = Duration.ofSeconds(2);

    private static final Logger LOG = LoggerFactory.getLogger(LoadLease.class);

    private final EntryStore entries;
    private final Timers timers;
    private final BooleanSupplier cacheIsDoubted;
    private final Predicate<Slot> loaderMayLag;
    private final Slot slot;
    private final String token;
    private volatile boolean held;
    private volatile @Nullable Long snapshotAt;

    /** Added to this process's clock, it gives the earliest that Redis's can be, in nanoseconds. */
    private volatile long redisClockOffset;

    LoadLease(
            EntryStore entries,
            Timers timers,
            Slot slot,
            long uniqueId,
            BooleanSupplier cacheIsDoubted,
            Predicate<Slot> loaderMayLag) {
        this.loaderMayLag = loaderMayLag;
        this.entries = entries;
        this.timers = timers;
        this.slot = slot;
        this.token = Long.toHexString(uniqueId);
        this.cacheIsDoubted = cacheIsDoubted;
    }

    /** The reply of {@code acquire.lua}. */
    CompletableFuture<Reply> acquire(String skipLabel, boolean passOverMarker, @Nullable Stamp replicaFence) {
        return entries.acquire(slot, token, LENGTH, skipLabel, passOverMarker, replicaFence)
                .thenApply(reply -> {
                    if (reply.outcome().equals("leased")) {
                        redisClockOffset = MILLISECONDS.toNanos(Long.parseLong(reply.text(1))) - timers.nanos();
                        held = true;
                        renewLater();
                    }
                    return reply;
                });
    }

    /** Never fails. True if the lease is held, and a snapshot that began then shows the key's last change. */
    CompletableFuture<Boolean> admitSnapshot(long began) {
        snapshotAt = began;
        return held
                ? entries.isUnchangedSince(slot, began).exceptionally(failure -> false)
                : CompletableFuture.completedFuture(false);
    }

    private void renewLater() {
        timers.after(LENGTH.dividedBy(4), () -> {
            if (held) {
                entries.renew(slot, token, LENGTH);
                renewLater();
            }
        });
    }

    /**
     * Gives the lease up with what was loaded, and never fails. Gives the partition's stamp if Redis says that nothing
     * had voided the lease.
     */
    CompletableFuture<Optional<Stamp>> writeBack(Optional<Value> row, Route route) {
        if (!held) {
            return CompletableFuture.completedFuture(Optional.empty());
        }
        held = false;
        return store(row, route)
                .handle((reply, failure) -> failure == null && reply.outcome().equals("ok")
                        ? Optional.of(Stamp.parse(reply.text(1), reply.text(2)))
                        : Optional.empty());
    }

    private CompletableFuture<Reply> store(Optional<Value> row, Route route) {
        boolean mayBeOld = route == Route.PRIMARY && loaderMayLag.test(slot);
        if (row.isEmpty()) {
            // A marker is evicted by changes to the filter's tables, which a doubted cache may not be reading.
            return mayBeOld || cacheIsDoubted.getAsBoolean()
                    ? entries.storeNothing(slot, token)
                    : entries.storeMarker(slot, token);
        }
        if (row.get().bytes().length > EntryStore.MAX_VALUE_BYTES) {
            LOG.warn(
                    "Cache '{}' does not store a value of {} bytes: the limit is {}.",
                    slot.cache(),
                    row.get().bytes().length,
                    EntryStore.MAX_VALUE_BYTES);
            return entries.storeNothing(slot, token);
        }
        String status = route == Route.REPLICA ? ValueLabel.FROM_REPLICA : mayBeOld ? ValueLabel.UNSETTLED : "";
        Long began = snapshotAt;
        return entries.storeValue(
                slot,
                token,
                row.get(),
                onRedisClock(row.get().loadedAt()),
                status,
                began == null ? Long.MAX_VALUE : onRedisClock(began));
    }

    private long onRedisClock(long nanos) {
        return NANOSECONDS.toMillis(nanos + redisClockOffset);
    }

    /** Gives the lease up, and with it the value that its load was to replace. */
    void dropEntry() {
        if (held) {
            held = false;
            entries.storeNothing(slot, token);
        }
    }

    void release() {
        if (held) {
            held = false;
            entries.release(slot, token);
        }
    }
}
