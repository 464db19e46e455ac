package io.bloomgate.sdk.internal.gate;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.bloomgate.format.Layout;
import io.bloomgate.format.Mode;
import io.bloomgate.format.Stamp;
import io.bloomgate.sdk.KeyTypeException;
import io.bloomgate.sdk.internal.feed.Feed;
import io.bloomgate.sdk.internal.feed.Fence;
import io.bloomgate.sdk.internal.feed.NearCache;
import io.bloomgate.sdk.internal.model.KeyState;
import io.bloomgate.sdk.internal.model.Slot;
import io.bloomgate.sdk.internal.model.Value;
import io.bloomgate.sdk.internal.runtime.Timers;
import io.bloomgate.sdk.internal.store.EntryStore;
import io.bloomgate.sdk.internal.tables.LoadReads;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Asks the {@code Mirror} (the reader's copy of the filter) and Redis about a cache's keys, and is the only place that
 * decides whether their "absent" may be believed.
 *
 * <p>Both lag behind the database, so their "absent" may predate an insert. Each such answer carries the stamp of its
 * partition, which counts the daemon's writes. A {@link Fence} that is asked for after a call began names the stamps at
 * which Redis has every row committed before that call. An "absent" is believed only if its stamp covers the fence's.
 *
 * <ol>
 *   <li>If the copy lacks the key, the {@link KeyCheck} waits for the fence. If its answer is older than that, it asks
 *       the copy again. An "absent" that has caught up with the fence is {@link Absent}.
 *   <li>Otherwise Redis is read. A key that may exist is {@link MustLoad}. A value is {@link Found} if it is current
 *       enough, if need be after a fence and a second read, and is otherwise {@link Stale}.
 *   <li>A "not in the filter" or a cached "not found" from Redis waits for the fence. If it is older than the fence,
 *       the key is read once more. If that too is older, or no fence comes, the key is {@link Unconfirmed}.
 *   <li>A value or a "not found" that follows tables must also pass the {@link TableGate}, or it is {@link Stale} or
 *       {@link TableChanged}.
 * </ol>
 *
 * <p>The gate never blocks. A {@link KeyCheck} belongs to one call and needs no lock: its stages run one after another,
 * first on the caller's thread, and then on the one that brings Redis's reply, the fence's answer or a timeout.
 */
public record Gate(
        Timers timers,
        EntryStore entries,
        ValueFinder finder,
        TableGate tables,
        @Nullable Feed feed) {
    /** What the gate has decided about a key. */
    public sealed interface Verdict {}

    /** The cached value is current enough. {@code isNear} is true if it came from the near cache. */
    public record Found(Value value, boolean isNear) implements Verdict {}

    /** The value must be loaded again. If {@code mayFallBack}, it may be given when that load fails. */
    public record Stale(Value value, boolean mayFallBack) implements Verdict {}

    /** A fence has confirmed this cached "not found" or, with none, that the key is not in the filter. */
    public record Absent(@Nullable Value marker, Mode mode) implements Verdict {
        public boolean denied() {
            return marker == null;
        }
    }

    /** The entry must be loaded again, and must not be given: one of its tables has changed, or may have. */
    public record TableChanged(Value entry) implements Verdict {}

    /** The filter or a cached "not found" calls the key absent, but no fence confirms it. */
    public record Unconfirmed(boolean denied, Mode mode) implements Verdict {}

    /** Only a load can tell. {@code passed} is true if the filter has the key, and false if it could not be asked. */
    public record MustLoad(boolean passed) implements Verdict {}

    /** The near cache's value if it is current enough, or null. */
    public @Nullable Value heldNear(Slot slot, Freshness freshness, long now) {
        Fence.Confirmation fence = finder.latestFence(slot);
        KeyState.Hit held = finder.near(slot, now);
        return held != null
                        && finder.rules().meets(freshness, held, fence, now)
                        && tables.allowsAtOnce(held.value(), now)
                ? held.value()
                : null;
    }

    /** The {@code Mirror}'s "absent", which no fence has confirmed. Null if it has the key's bits, or cannot tell. */
    KeyState.@Nullable Negative mirrorDenial(Slot slot) {
        return feed == null ? null : feed.denial(slot);
    }

    /** True if the {@code Mirror} lacks the key, and has caught up with a fence that is recent enough. */
    public boolean isDeniedByRecentFence(Slot slot, Freshness freshness) {
        KeyState.Negative denial = mirrorDenial(slot);
        return denial != null
                && denial.stamp()
                        .covers(freshness.stampIfMet(requireNonNull(feed)
                                .fence()
                                .latest(Fence.Strength.KEYS, slot.hash().partition())));
    }

    /** Begins a check, which treats a cached value with {@code skipLabel} as a miss. */
    public KeyCheck check(Slot slot, CallFences fences, String skipLabel) {
        if (feed != null) {
            fences.demand().passOn(new LoadReads.OnFilter(feed.filter().filter(), slot.key()));
        }
        return new KeyCheck(slot, fences, skipLabel);
    }

    /** One call's check of one key. It can be repeated, and then reuses the fences that it has waited for. */
    public final class KeyCheck {
        private final CallFences fences;
        private final String skipLabel;
        private CompletableFuture<Verdict> verdict = new CompletableFuture<>();
        private Slot slot;
        private int rekeys;
        private @Nullable Stamp keyFenceStamp;
        private @Nullable Stamp valueFenceStamp;
        private boolean awaitedValueFence;
        private boolean mayLackAnnounced;

        private KeyCheck(Slot slot, CallFences fences, String skipLabel) {
            this.skipLabel = skipLabel;
            this.slot = slot;
            this.fences = fences;
        }

        public String skipLabel() {
            return skipLabel;
        }

        public boolean isFresh() {
            return fences.freshness().isFresh();
        }

        public Freshness freshness() {
            return fences.freshness();
        }

        /** True if a value that another process stored meanwhile is current enough for this call. */
        public boolean accepts(KeyState.Hit hit) {
            return finder.rules().meets(freshness(), hit, finder.latestFence(slot), timers.nanos());
        }

        /** Completes once there is a fence that is recent enough for a load from a replica, or none can be had. */
        public CompletableFuture<?> awaitRecentFence() {
            if (awaitedValueFence
                    || !freshness().stampIfMet(finder.latestFence(slot)).equals(Stamp.NONE)) {
                return CompletableFuture.completedFuture(null);
            }
            awaitedValueFence = true;
            return fences.valueFence();
        }

        /** True if this process had a value for the key until the daemon evicted it. */
        public boolean wasEvicted() {
            NearCache.Section near = feed == null ? null : feed.near(slot, timers.nanos());
            return near != null && near.wasEvicted(slot);
        }

        /** True if {@link #decide} would begin by reading Redis, and could only find an entry or {@link MustLoad}. */
        public boolean onlyNeedsEntry() {
            return fences.ready().isDone()
                    && skipLabel.equals(Value.UNLABELLED)
                    && entries.mayExist(slot)
                    && heldNear(timers.nanos()) == null;
        }

        /** The key's slot, which changes if Redis names another key encoding. */
        public Slot slot() {
            return slot;
        }

        /** Gives the verdict, and fails only with a {@link KeyTypeException}. */
        public CompletableFuture<Verdict> decide() {
            CompletableFuture<Verdict> next = new CompletableFuture<>();
            verdict = next;
            if (fences.ready().isDone()) {
                askAll();
            } else {
                fences.ready().thenRun(this::askAll);
            }
            return next.thenCompose(this::byTables);
        }

        private CompletableFuture<Verdict> byTables(Verdict byKey) {
            Value entry = entryOf(byKey);
            if (entry == null || entry.dependencies() == null) {
                return CompletableFuture.completedFuture(byKey);
            }
            boolean isAbsent = byKey instanceof Absent;
            TableGate.Need need = isAbsent && feed != null
                    ? TableGate.Need.FRESH
                    : byKey instanceof Stale ? TableGate.Need.FALL_BACK : TableGate.Need.ANSWER;
            return tables.judge(entry, fences, need).thenApply(byTables -> switch (byTables) {
                case CURRENT -> byKey;
                case OLD -> isAbsent ? new TableChanged(entry) : new Stale(entry, true);
                case UNUSABLE -> new TableChanged(entry);
            });
        }

        /** The entry that the caller may be given under this verdict, if any. */
        private static @Nullable Value entryOf(Verdict verdict) {
            if (verdict instanceof Found found) {
                return found.value();
            }
            if (verdict instanceof Stale stale) {
                return stale.mayFallBack() ? stale.value() : null;
            }
            return verdict instanceof Absent absent ? absent.marker() : null;
        }

        /** Whether the tables of a result that this call has had from a shared load allow it to use that. */
        public CompletableFuture<Boolean> tablesAllow(Value result) {
            return tables.judge(result, fences, TableGate.Need.ANSWER).thenApply(TableGate.Verdict.CURRENT::equals);
        }

        /**
         * No eviction will remove an entry that has ended with its tables, and it would hide the one that replaces it.
         */
        public void forgetNearEntry() {
            NearCache.Section near = feed == null ? null : feed.near(slot, timers.nanos());
            if (near != null) {
                near.remove(slot);
            }
        }

        public Demand demand() {
            return fences.demand();
        }

        private void askAll() {
            // A fresh read tries the near cache first, which is cheaper than the Mirror. Other reads have tried it.
            if (!isFresh() || !askNear()) {
                askMirror();
            }
        }

        private void askMirror() {
            KeyState.Negative denial = mirrorDenial(slot);
            if (denial == null) {
                if (!askNear()) {
                    askRedis(false);
                }
            } else if (keyFenceStamp == null) {
                awaitFence(denial, () -> {
                    if (isConfirmed(denial)) {
                        verdict.complete(new Absent(null, denial.mode()));
                    } else {
                        askMirror();
                    }
                });
            } else if (isConfirmed(denial)) {
                verdict.complete(new Absent(null, denial.mode()));
            } else {
                askRedis(true);
            }
        }

        /** False if the near cache cannot answer, even after a fence. */
        private boolean askNear() {
            long now = timers.nanos();
            Fence.Confirmation fence = finder.latestFence(slot);
            KeyState.Hit held = heldNear(now);
            if (held != null && finder.rules().meets(freshness(), held, fence, now)) {
                verdict.complete(new Found(held.value(), true));
            } else if (held != null && !awaitedValueFence && finder.rules().isWorthAFence(freshness(), held)) {
                // Read again after the fence. The stamp would not show an invalidation that came in meanwhile.
                awaitValueFence(held, this::askAll);
            } else {
                return false;
            }
            return true;
        }

        private void askRedis(boolean mirrorDenies) {
            Fence.Confirmation fence = finder.latestFence(slot);
            finder.read(slot, skipLabel, freshness(), fence).whenComplete((state, failure) -> {
                if (state instanceof KeyState.Hit hit) {
                    judge(hit, fence);
                } else if (state instanceof KeyState.Negative negative) {
                    mayLackAnnounced |= !finder.showsAnnounced(freshness(), negative, fence);
                    judge(negative);
                } else if (state instanceof KeyState.Rekeyed && ++rekeys <= EntryStore.MAX_REKEYS) {
                    slot = entries.slot(slot.key());
                    keyFenceStamp = null;
                    valueFenceStamp = null;
                    askMirror();
                } else if (failure != null && failure.getCause() instanceof KeyTypeException misfit) {
                    verdict.completeExceptionally(misfit);
                } else if (failure != null
                        && Layout.unknownVersionIn(failure.toString()).isPresent()) {
                    // The daemon writes a layout that this SDK cannot read, so the filter's copy lacks new keys.
                    verdict.complete(new MustLoad(false));
                } else if (mirrorDenies && !(state instanceof KeyState.Miss)) {
                    // Redis has failed or lost the filter. The load must keep to the share of keys not in the filter.
                    verdict.complete(new Unconfirmed(true, Mode.ENFORCE));
                } else {
                    verdict.complete(failure == null ? new MustLoad(state instanceof KeyState.Miss) : withNoRedis());
                }
            });
        }

        /** The near cache may have gained a value meanwhile, or hold one that will do if its load fails. */
        private Verdict withNoRedis() {
            long now = timers.nanos();
            Fence.Confirmation fence = finder.latestFence(slot);
            KeyState.Hit held = heldNear(now);
            if (held == null || !finder.rules().mayFallBackOn(freshness(), held, fence)) {
                return new MustLoad(false);
            }
            return finder.rules().meets(freshness(), held, fence, now)
                    ? new Found(held.value(), true)
                    : new Stale(held.value(), true);
        }

        private KeyState.@Nullable Hit heldNear(long now) {
            return skipLabel.equals(Value.UNLABELLED) ? finder.near(slot, now) : null;
        }

        private void judge(KeyState.Hit hit, Fence.@Nullable Confirmation fence) {
            if (finder.rules().meets(freshness(), hit, fence, timers.nanos())) {
                verdict.complete(new Found(hit.value(), false));
            } else if (awaitedValueFence || !finder.rules().isWorthAFence(freshness(), hit)) {
                verdict.complete(new Stale(hit.value(), finder.rules().mayFallBackOn(freshness(), hit, fence)));
            } else {
                awaitValueFence(hit, () -> {
                    // If the hit is older than the new fence, Redis may have caught up since, so it is read again.
                    Fence.Confirmation later = finder.latestFence(slot);
                    if (Objects.equals(later, fence) || finder.rules().meets(freshness(), hit, later, timers.nanos())) {
                        judge(hit, later);
                    } else {
                        askMirror();
                    }
                });
            }
        }

        private void awaitValueFence(KeyState.Hit hit, Runnable then) {
            awaitedValueFence = true;
            fences.fenceForHit(hit.stamp().epoch()).thenRun(then);
        }

        private void judge(KeyState.Negative negative) {
            if (feed == null || isConfirmed(negative)) {
                verdict.complete(new Absent(negative.marker(), negative.mode()));
            } else if (fenceOf(negative) != null || negative.mode() == Mode.OFF) {
                verdict.complete(new Unconfirmed(negative.denied(), negative.mode()));
            } else {
                awaitFence(negative, () -> {
                    // If the answer is older than the fence, Redis may have caught up since, so it is read again.
                    if (isConfirmed(negative) || fencedStamp(negative).equals(Stamp.NONE)) {
                        judge(negative);
                    } else {
                        askMirror();
                    }
                });
            }
        }

        private void awaitFence(KeyState.Negative negative, Runnable then) {
            int partition = slot.hash().partition();
            long epoch = negative.stamp().epoch();
            if (needsValueFence(negative)) {
                fences.valueFence(epoch).thenAccept(stamps -> {
                    valueFenceStamp = stamps.get(partition);
                    then.run();
                });
            } else {
                fences.keyFence(partition, epoch).thenAccept(stamp -> {
                    keyFenceStamp = stamp;
                    then.run();
                });
            }
        }

        /** A change to a joined table can outdate a "not found", and only a fence for values waits for that. */
        private boolean needsValueFence(KeyState.Negative negative) {
            return !negative.denied() && (freshness().isStrict() || mayLackAnnounced) && fences.confirmsAbsence();
        }

        private boolean isConfirmed(KeyState.Negative negative) {
            return negative.mode() != Mode.OFF && negative.stamp().covers(fencedStamp(negative));
        }

        private @Nullable Stamp fenceOf(KeyState.Negative negative) {
            return needsValueFence(negative) ? valueFenceStamp : keyFenceStamp;
        }

        private Stamp fencedStamp(KeyState.Negative negative) {
            return requireNonNullElse(fenceOf(negative), Stamp.NONE);
        }
    }
}
