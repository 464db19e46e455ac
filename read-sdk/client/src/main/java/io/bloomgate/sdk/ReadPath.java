package io.bloomgate.sdk;

import io.bloomgate.format.Mode;
import io.bloomgate.sdk.CacheStats.Event;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One cache, in bytes. It starts no thread and does no I/O of its own, so a simulation can drive it. */
final class ReadPath {
    private final Timers timers;
    private final CacheStats stats;
    private final Entries entries;
    private final Gate gate;
    private final Requests requests;
    private final SpotChecks spotChecks;
    private final @Nullable Doubt doubt;
    private final Call.Shared forCalls;

    ReadPath(Entries entries, Gate gate, Requests requests, Call.Shared forCalls) {
        this.timers = forCalls.timers();
        this.stats = forCalls.stats();
        this.entries = entries;
        this.gate = gate;
        this.requests = requests;
        this.spotChecks = forCalls.spotChecks();
        this.doubt = forCalls.doubt();
        this.forCalls = forCalls;
    }

    Slot slot(Key key) {
        return entries.slot(key);
    }

    /**
     * For a read that is not fresh: a near hit or, under a tolerated lag, a rejection. Null if it takes a
     * {@link #call}.
     */
    @SuppressWarnings("NullableOptional") // Empty already means "absent", and a wrapper would cost an allocation.
    @Nullable
    Optional<Value> answerAtOnce(Slot slot) {
        long now = timers.nanos();
        Value held = gate.heldNear(slot, requests.ordinary(now), now);
        if (held != null) {
            stats.record(Event.NEAR_HIT);
            return Optional.of(held);
        }
        Demand toleratedLag = requests.toleratedLag(now);
        if (doubt == null
                || toleratedLag == null
                || doubt.holds()
                || spotChecks.isDue(doubt.trial(), now)
                || !gate.isDeniedByRecentFence(slot, toleratedLag)) {
            return null;
        }
        stats.record(Event.REJECTION);
        return Optional.empty();
    }

    /**
     * Starts a read that {@link #answerAtOnce} could not answer.
     *
     * @param deadline in the nanoseconds of {@link Timers}
     * @param unreadableLabel of a cached value to treat as a miss, or {@link Value#UNLABELLED}
     * @param request {@linkplain #begin begun} for this call, or for all keys of its {@code getAll}
     */
    Call call(Slot slot, Load load, long deadline, String unreadableLabel, Request request) {
        return new Call(forCalls, gate.inquire(slot, request), load, deadline, unreadableLabel).start();
    }

    /** Only runs the load, under the cap. */
    CompletableFuture<Optional<Value>> callUncached(Slot slot, Load load, long deadline) {
        stats.record(Event.OVERRULED_REJECTION);
        return new Call(forCalls, gate.inquire(slot, requests.begin(false)), load, deadline, Value.UNLABELLED)
                .startUncached()
                .resultByDeadline();
    }

    /** The cached value if it is current enough, with no load. */
    CompletableFuture<Optional<Value>> peek(Key key, Request request) {
        stats.record(Event.REQUEST);
        return gate.inquire(entries.slot(key), request.withoutKeyFence())
                .look(Value.UNLABELLED)
                .handle((verdict, failure) -> {
                    if (verdict instanceof Gate.Found found) {
                        stats.record(found.isNear() ? Event.NEAR_HIT : Event.REDIS_HIT);
                        return Optional.of(found.value());
                    }
                    return Optional.empty();
                });
    }

    Request beginCurrentAsOf(long time) {
        return requests.currentAsOf(time);
    }

    Request begin(boolean fresh) {
        return requests.begin(fresh);
    }

    /**
     * False only if the filter's denial is confirmed and enforced. A marker does not count: it shows only that one
     * loader found nothing, not that the table lacks the key.
     */
    CompletableFuture<Boolean> mightExist(Key key, Request request) {
        return gate.inquire(entries.slot(key), request)
                .look(Gate.ANY_VALUE)
                .thenApply(verdict -> isDoubted()
                        || !(verdict instanceof Gate.Absent absent
                                && absent.denied()
                                && absent.mode() == Mode.ENFORCE));
    }

    /** Whether a load has proved a rejection wrong, so that nothing is rejected. */
    boolean isDoubted() {
        return doubt != null && doubt.holds();
    }

    /** Gives the value that kept this one out, if there is one. */
    CompletableFuture<Optional<Value>> put(Key key, Value value, boolean onlyIfAbsent) {
        return entries.put(entries.slot(key), value, onlyIfAbsent);
    }

    CompletableFuture<?> invalidate(Key key) {
        return entries.invalidate(key);
    }
}
