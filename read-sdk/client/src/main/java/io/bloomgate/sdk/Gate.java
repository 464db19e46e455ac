package io.bloomgate.sdk;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.bloomgate.format.Layout;
import io.bloomgate.format.Mode;
import io.bloomgate.format.Stamp;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Asks the mirror and Redis about a cache's keys, and is the only place that decides whether their "absent" may be
 * believed.
 *
 * <p>Both lag behind the database, so their "absent" may predate an insert. Each such answer carries the stamp of its
 * partition, which counts the daemon's writes. A {@link Fence} that is asked for after a call began names the stamps at
 * which Redis has every row committed before that call. An "absent" is believed only if its stamp covers the fence's.
 *
 * <ol>
 *   <li>If the mirror denies the key, the {@link Inquiry} waits for the fence. If the denial is older than that, it
 *       asks the mirror again. A denial that has caught up with the fence is {@link Absent}.
 *   <li>Otherwise Redis is read. A key that may exist is {@link Open}. A value is {@link Found} if {@link Hits} calls
 *       it current enough, if need be after a fence and a second look, and is otherwise {@link Stale}.
 *   <li>A denial or a not-found marker from Redis waits for the fence. If it is older than the fence, the look is made
 *       once more. If that too is older, or no fence comes, the key is {@link Unconfirmed}.
 * </ol>
 *
 * <p><b>Threads.</b> The gate has no state of its own, and never blocks. An inquiry belongs to one call and needs no
 * lock: its stages run one after another, first on the caller's thread, and then on the one that brings Redis's reply,
 * the fence's answer or a timeout.
 */
final class Gate {
    /** The answer to a {@link Inquiry#look}. */
    sealed interface Verdict {}

    record Found(Value value, boolean isNear) implements Verdict {}

    /** The value must be loaded again. {@code mayFallBack}: it may be given if that fails. */
    record Stale(Value value, boolean mayFallBack) implements Verdict {}

    /** Confirmed. {@code denied}: by the filter, and not only by a marker. */
    record Absent(boolean denied, Mode mode) implements Verdict {}

    /** Called absent, with no fence to confirm it. */
    record Unconfirmed(boolean denied, Mode mode) implements Verdict {}

    /** Only a load can tell. {@code passed}: the filter has the key's bits, and is not merely out of reach. */
    record Open(boolean passed) implements Verdict {}

    /** Passes over every cached value, so that the filter is asked. */
    static final String ANY_VALUE = "*";

    private final Timers timers;
    private final Entries entries;
    private final Hits hits;
    private final @Nullable Feed feed;

    Gate(Timers timers, Entries entries, Hits hits, @Nullable Feed feed) {
        this.timers = timers;
        this.entries = entries;
        this.hits = hits;
        this.feed = feed;
    }

    /** A value in this process that is current enough. */
    @Nullable
    Value heldNear(Slot slot, Demand demand, long now) {
        Fence.Confirmation proof = hits.proof(slot);
        Reading.Hit held = hits.near(slot, now);
        return held != null && hits.meets(demand, held, proof, now) ? held.value() : null;
    }

    /** Not confirmed by any fence. Null if the mirror has the key's bits, or cannot tell. */
    Reading.@Nullable Negative mirrorDenial(Slot slot) {
        return feed == null ? null : feed.denial(slot);
    }

    /** Whether the mirror denies the key, and has caught up with a fence that is recent enough. */
    boolean isDeniedByRecentFence(Slot slot, Demand demand) {
        Reading.Negative denial = mirrorDenial(slot);
        return denial != null
                && denial.stamp()
                        .covers(demand.stampIfMet(requireNonNull(feed)
                                .fence()
                                .latest(Fence.Strength.KEYS, slot.hash().partition())));
    }

    Inquiry inquire(Slot slot, Request request) {
        return new Inquiry(slot, request);
    }

    /** One call's question about one key. */
    final class Inquiry {
        private final Request request;
        private Slot slot;
        private int rekeys;
        private @Nullable Stamp fenced;
        private @Nullable Stamp fencedForValues;
        private boolean awaitedValueFence;

        private Inquiry(Slot slot, Request request) {
            this.slot = slot;
            this.request = request;
        }

        boolean isFresh() {
            return request.demand().isFresh();
        }

        Demand demand() {
            return request.demand();
        }

        /** Whether a value that a flight has come upon is current enough. */
        boolean accepts(Reading.Hit hit) {
            return hits.meets(demand(), hit, hits.proof(slot), timers.nanos());
        }

        /** Completes once there is a fence that is recent enough for a load from a replica, or none can be had. */
        CompletableFuture<?> awaitProof() {
            if (awaitedValueFence || !demand().stampIfMet(hits.proof(slot)).equals(Stamp.NONE)) {
                return CompletableFuture.completedFuture(null);
            }
            awaitedValueFence = true;
            return request.valueFence();
        }

        /** Changes if a look learns of another key encoding. */
        Slot slot() {
            return slot;
        }

        /** Fails only with a {@link KeyTypeException}. Its fence, once answered, also serves later looks. */
        CompletableFuture<Verdict> look(String unreadableLabel) {
            CompletableFuture<Verdict> verdict = new CompletableFuture<>();
            askAll(unreadableLabel, verdict);
            return verdict;
        }

        private void askAll(String unreadableLabel, CompletableFuture<Verdict> verdict) {
            // Any other read has had its look in the near cache. A hit there costs less than the mirror's probes.
            if (!isFresh() || !askNear(unreadableLabel, verdict)) {
                askMirror(unreadableLabel, verdict);
            }
        }

        private void askMirror(String unreadableLabel, CompletableFuture<Verdict> verdict) {
            Reading.Negative denial = mirrorDenial(slot);
            if (denial == null) {
                if (!askNear(unreadableLabel, verdict)) {
                    askRedis(unreadableLabel, false, verdict);
                }
            } else if (fenced == null) {
                awaitFence(denial, () -> {
                    if (isConfirmed(denial)) {
                        verdict.complete(new Absent(true, denial.mode()));
                    } else {
                        askMirror(unreadableLabel, verdict);
                    }
                });
            } else if (isConfirmed(denial)) {
                verdict.complete(new Absent(true, denial.mode()));
            } else {
                askRedis(unreadableLabel, true, verdict);
            }
        }

        /** False if the near cache is of no use. */
        private boolean askNear(String unreadableLabel, CompletableFuture<Verdict> verdict) {
            long now = timers.nanos();
            Fence.Confirmation proof = hits.proof(slot);
            Reading.Hit held = unreadableLabel.equals(Value.UNLABELLED) ? hits.near(slot, now) : null;
            if (held != null && hits.meets(demand(), held, proof, now)) {
                verdict.complete(new Found(held.value(), true));
            } else if (held != null && !awaitedValueFence && hits.isWorthAFence(demand(), held)) {
                // The stamp cannot tell: an invalidation that came before the fence's answer has moved none.
                awaitValueFence(held, () -> askAll(unreadableLabel, verdict));
            } else {
                return false;
            }
            return true;
        }

        private void askRedis(String unreadableLabel, boolean mirrorDenies, CompletableFuture<Verdict> verdict) {
            Fence.Confirmation proof = hits.proof(slot);
            hits.read(slot, unreadableLabel, demand(), proof).whenComplete((reading, failure) -> {
                if (reading instanceof Reading.Hit hit) {
                    judge(hit, proof, () -> askMirror(unreadableLabel, verdict), verdict);
                } else if (reading instanceof Reading.Negative negative) {
                    judge(negative, () -> askMirror(unreadableLabel, verdict), verdict);
                } else if (reading instanceof Reading.Rekeyed && ++rekeys <= Entries.MAX_REKEYS) {
                    slot = entries.slot(slot.key());
                    fenced = null;
                    fencedForValues = null;
                    askMirror(unreadableLabel, verdict);
                } else if (failure != null && failure.getCause() instanceof KeyTypeException misfit) {
                    verdict.completeExceptionally(misfit);
                } else if (failure != null
                        && Layout.unknownVersionIn(failure.toString()).isPresent()) {
                    // The daemon writes a layout that this SDK cannot read. The mirror gets no updates, and would deny
                    // new keys.
                    verdict.complete(new Open(false));
                } else if (mirrorDenies && !(reading instanceof Reading.Maybe)) {
                    // Redis has failed or lost the filter. The mirror's denial keeps the load to the denied keys' share
                    // of the cap.
                    verdict.complete(new Unconfirmed(true, Mode.ENFORCE));
                } else {
                    verdict.complete(new Open(reading instanceof Reading.Maybe));
                }
            });
        }

        private void judge(
                Reading.Hit hit,
                Fence.@Nullable Confirmation proof,
                Runnable lookAgain,
                CompletableFuture<Verdict> verdict) {
            if (hits.meets(demand(), hit, proof, timers.nanos())) {
                verdict.complete(new Found(hit.value(), false));
            } else if (awaitedValueFence || !hits.isWorthAFence(demand(), hit)) {
                verdict.complete(new Stale(hit.value(), hits.mayFallBackOn(demand(), hit, proof)));
            } else {
                awaitValueFence(hit, () -> {
                    // A reading from before the fence may simply be older than it.
                    Fence.Confirmation later = hits.proof(slot);
                    if (Objects.equals(later, proof) || hits.meets(demand(), hit, later, timers.nanos())) {
                        judge(hit, later, lookAgain, verdict);
                    } else {
                        lookAgain.run();
                    }
                });
            }
        }

        private void awaitValueFence(Reading.Hit hit, Runnable then) {
            awaitedValueFence = true;
            request.fenceForHit(hit.stamp().epoch()).thenRun(then);
        }

        private void judge(Reading.Negative negative, Runnable lookAgain, CompletableFuture<Verdict> verdict) {
            if (feed == null || isConfirmed(negative)) {
                verdict.complete(new Absent(negative.denied(), negative.mode()));
            } else if (fenceOf(negative) != null || negative.mode() == Mode.OFF) {
                verdict.complete(new Unconfirmed(negative.denied(), negative.mode()));
            } else {
                awaitFence(negative, () -> {
                    // A reading from before the fence may simply be older than it.
                    if (isConfirmed(negative) || fencedStamp(negative).equals(Stamp.NONE)) {
                        judge(negative, lookAgain, verdict);
                    } else {
                        lookAgain.run();
                    }
                });
            }
        }

        private void awaitFence(Reading.Negative negative, Runnable then) {
            int partition = slot.hash().partition();
            long epoch = negative.stamp().epoch();
            if (needsValueFence(negative)) {
                request.valueFence(epoch).thenAccept(stamps -> {
                    fencedForValues = stamps.get(partition);
                    then.run();
                });
            } else {
                request.keyFence(partition, epoch).thenAccept(stamp -> {
                    fenced = stamp;
                    then.run();
                });
            }
        }

        /**
         * A marker can also be outdated by a change to a joined table, whose evictions the daemon must first look up.
         */
        private boolean needsValueFence(Reading.Negative negative) {
            return !negative.denied() && demand().isStrict() && request.confirmsAbsence();
        }

        private boolean isConfirmed(Reading.Negative negative) {
            return negative.mode() != Mode.OFF && negative.stamp().covers(fencedStamp(negative));
        }

        private @Nullable Stamp fenceOf(Reading.Negative negative) {
            return needsValueFence(negative) ? fencedForValues : fenced;
        }

        private Stamp fencedStamp(Reading.Negative negative) {
            return requireNonNullElse(fenceOf(negative), Stamp.NONE);
        }
    }
}
