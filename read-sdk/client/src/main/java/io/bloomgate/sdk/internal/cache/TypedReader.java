package io.bloomgate.sdk.internal.cache;

import static java.util.Objects.requireNonNull;

import io.bloomgate.sdk.BloomgateException;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.DeadlineException;
import io.bloomgate.sdk.OverloadException;
import io.bloomgate.sdk.internal.gate.CallFences;
import io.bloomgate.sdk.internal.gate.Demand;
import io.bloomgate.sdk.internal.jdbc.PendingWrites;
import io.bloomgate.sdk.internal.load.LoadCap;
import io.bloomgate.sdk.internal.load.LoadTask;
import io.bloomgate.sdk.internal.model.CacheSettings;
import io.bloomgate.sdk.internal.model.Key;
import io.bloomgate.sdk.internal.model.Slot;
import io.bloomgate.sdk.internal.model.Value;
import io.bloomgate.sdk.internal.read.GetOperation;
import io.bloomgate.sdk.internal.read.ReadPath;
import io.bloomgate.sdk.internal.runtime.EventCounts;
import io.bloomgate.sdk.internal.runtime.Threads;
import io.bloomgate.sdk.internal.runtime.Timers;
import io.bloomgate.sdk.internal.tables.LoadReads;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * What all reads of one cache share. It waits for the {@link ReadPath}'s bytes, and turns them into a decoded value or
 * a counted failure, on a thread that may run the user's code.
 */
public record TypedReader<K, V>(
        ReadPath path,
        CacheSettings settings,
        EventCounts stats,
        Threads threads,
        LoadCap cap,
        UserCode<K, V> userCode,
        PendingWrites pendingWrites) {
    private static final Duration BACKSTOP_DELAY = Duration.ofMillis(50);

    /** Throws if the SDK is closed, or if this key's own loader is asking. */
    Slot checkedSlot(Key key) {
        threads.checkOpen();
        LoaderInvoker.checkNotLoading(userCode.name(), key);
        return path.entries().slot(key);
    }

    Fetch fetch(Slot slot, LoadTask load, boolean fresh) {
        return new Fetch(slot, load, begin(fresh), newDeadline());
    }

    /**
     * Every read must begin here, on its caller's thread, so that it meets that thread's {@link ThreadFreshness} and
     * shows that thread's commits.
     */
    CallFences begin(boolean fresh) {
        return fresh
                ? path.policy().beginFresh(LoadReads.current())
                : path.policy()
                        .begin(new Demand(
                                threads.nanos(),
                                ThreadFreshness.get(),
                                pendingWrites.announceOwn(),
                                LoadReads.current()));
    }

    /** Like {@link ReadPath#answerAtOnce}, but null for a read that must wait for a fence or an announcement. */
    @SuppressWarnings("NullableOptional") // Empty already means "absent".
    @Nullable
    Optional<Value> answerAtOnce(Slot slot, boolean fresh) {
        return mustWait(fresh) ? null : path.answerAtOnce(slot);
    }

    /** The same for a value alone, and it counts nothing. */
    @Nullable
    Value heldNear(Slot slot, boolean fresh) {
        return mustWait(fresh) ? null : path.heldNear(slot);
    }

    private boolean mustWait(boolean fresh) {
        return fresh || ThreadFreshness.isSet() || (settings.filter() != null && pendingWrites.announceOwn() != null);
    }

    long newDeadline() {
        return threads.nanos() + settings.deadline().toNanos();
    }

    <T> T await(CompletableFuture<T> future) {
        return await(future, newDeadline());
    }

    <T> T await(CompletableFuture<T> future, long deadline) {
        try {
            return threads.await(future, deadline);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new BloomgateException("Interrupted while waiting for cache '" + userCode.name() + "'.", e);
        } catch (TimeoutException e) {
            throw counted(settings.deadlinePassed());
        } catch (ExecutionException e) {
            throw counted(requireNonNull(e.getCause()));
        }
    }

    private BloomgateException counted(Throwable failure) {
        if (failure instanceof OverloadException) {
            stats.record(Event.OVERLOAD);
        } else if (failure instanceof DeadlineException) {
            stats.record(Event.DEADLINE);
        }
        return failure instanceof BloomgateException known
                ? known
                : new BloomgateException(
                        "Redis did not confirm a command of cache '" + userCode.name() + "'.", failure);
    }

    /** Reads and decodes one key. If the cached value does not decode, a second {@link GetOperation} replaces it. */
    final class Fetch {
        private final Slot slot;
        private final LoadTask load;
        private final long deadline;
        private final CallFences fences;
        private OptionalLong asOf = OptionalLong.empty();

        private Fetch(Slot slot, LoadTask load, CallFences fences, long deadline) {
            this.fences = fences;
            this.slot = slot;
            this.load = load;
            this.deadline = deadline;
        }

        private GetOperation begin(String skipLabel) {
            return path.get(slot, load, deadline, skipLabel, fences);
        }

        Optional<V> await(String skipLabel) {
            GetOperation call = begin(skipLabel);
            try {
                return TypedReader.this
                        .await(call.result(), deadline)
                        .flatMap(value -> userCode.decode(value).or(() -> await(value.label())));
            } finally {
                // This thread has kept the deadline. If it leaves with no answer, a timer must take over.
                call.resultByDeadline();
            }
        }

        CompletableFuture<Optional<V>> async(String skipLabel) {
            CompletableFuture<Optional<V>> answer = new CompletableFuture<>();
            asOf = ThreadFreshness.get();
            GetOperation call = begin(skipLabel);
            decodeLater(call.result(), answer);
            if (!answer.isDone()) {
                Timers.Timer timeout = threads.watch(answer, deadline, () -> {
                    call.expire();
                    // The deadline must hold even if other callers' continuations block every callback thread.
                    threads.watch(answer, deadline + BACKSTOP_DELAY.toNanos(), () -> failLate(answer));
                });
                answer.whenComplete((row, failure) -> {
                    // If the caller has cancelled, the operation is still under way and needs its deadline.
                    if (call.result().isDone()) {
                        timeout.cancel();
                    }
                });
            }
            return answer;
        }

        /** Fails the answer on a loader thread, since that runs the caller's code; or here if there is none. */
        private void failLate(CompletableFuture<Optional<V>> answer) {
            if (answer.isDone()) {
                return;
            }
            Runnable failing = () -> fail(answer, settings.deadlinePassed());
            try {
                threads.loaders().execute(failing);
            } catch (RejectedExecutionException | OutOfMemoryError noThread) {
                failing.run();
            }
        }

        private void decodeLater(CompletableFuture<Optional<Value>> call, CompletableFuture<Optional<V>> answer) {
            call.whenCompleteAsync(
                    (found, failure) -> {
                        if (failure == null) {
                            decode(found, answer);
                        } else {
                            fail(answer, failure);
                        }
                    },
                    call.isDone() ? Runnable::run : threads.callbacks());
        }

        private void decode(Optional<Value> found, CompletableFuture<Optional<V>> answer) {
            try {
                Optional<V> decoded = found.flatMap(userCode::decode);
                if (found.isPresent() && decoded.isEmpty()) {
                    decodeLater(begin(found.get().label()).resultByDeadline(), answer);
                } else {
                    continueCaller(() -> answer.complete(decoded));
                }
            } catch (RuntimeException | Error failure) {
                fail(answer, failure);
            }
        }

        /** Wraps the failure in a {@link CompletionException}, as callers of any dependent stage expect. */
        private void fail(CompletableFuture<Optional<V>> answer, Throwable failure) {
            if (!answer.isDone()) {
                Throwable cause = failure instanceof CompletionException ? requireNonNull(failure.getCause()) : failure;
                continueCaller(() -> answer.completeExceptionally(new CompletionException(counted(cause))));
            }
        }

        /** The caller's continuations may read again on a thread of the SDK, as freshly and for the same load. */
        private void continueCaller(Runnable completion) {
            LoadReads own = LoadReads.replace(fences.demand().outer());
            try {
                ThreadFreshness.carry(asOf, completion);
            } finally {
                LoadReads.replace(own);
            }
        }
    }
}
