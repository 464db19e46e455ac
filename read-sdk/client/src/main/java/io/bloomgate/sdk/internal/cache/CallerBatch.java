package io.bloomgate.sdk.internal.cache;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.CallerLookup;
import io.bloomgate.sdk.Route;
import io.bloomgate.sdk.internal.cache.DefaultCallerLookup.Attempt;
import io.bloomgate.sdk.internal.gate.CallFences;
import io.bloomgate.sdk.internal.load.LoadCap;
import io.bloomgate.sdk.internal.model.Key;
import io.bloomgate.sdk.internal.tables.LoadReads;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads many keys, with a loader that runs on the calling thread for all that miss.
 *
 * <p>Each key passes the gate and takes its lease by itself, as a {@link DefaultCallerLookup} does. The loader runs
 * once every key has an answer, needs a load, or is being loaded by another call. It does not wait for those other
 * calls first, or two batches could deadlock. Keys that turn out to need a load later go into another run.
 */
public final class CallerBatch<V> {
    private final DefaultCallerLookup<V> first;
    private final TypedReader<?, V> reader;
    private final Function<List<Integer>, List<Optional<V>>> loader;
    private final List<Member> members = new ArrayList<>();
    private final long deadline;
    private final CallFences fences;

    /** Completes if a running loader waits for one of the keys, so that a wait for a permit could deadlock. */
    private final CompletableFuture<?> isAwaited = new CompletableFuture<>();

    private boolean hasGivenUpWaiting;

    private final class Member {
        final int position;
        final DefaultCallerLookup<V> lookup;

        /** Null while there is none under way. */
        @Nullable
        Attempt attempt;

        @SuppressWarnings("NullableOptional") // Empty already means "absent".
        @Nullable
        Optional<V> answer;

        Member(int position, DefaultCallerLookup<V> lookup) {
            this.position = position;
            this.lookup = lookup;
        }

        /** The result completes once the next run should not wait for this key. */
        CompletableFuture<?> begin() {
            lookup.keepToPrimary();
            CallerThreadTask load = lookup.newLoad();
            CompletableFuture<?> unblocked = load.joinBatch(() -> isAwaited.complete(null));
            attempt = lookup.begin(load, deadline, fences);
            return CompletableFuture.anyOf(unblocked, attempt.turnOrAnswer());
        }
    }

    private CallerBatch(List<CallerLookup<V>> lookups, Function<List<Integer>, List<Optional<V>>> loader) {
        this.first = (DefaultCallerLookup<V>) lookups.get(0);
        this.reader = first.reader();
        this.loader = loader;
        reader.threads().checkOpen();
        this.deadline = reader.newDeadline();
        this.fences = reader.begin(lookups.stream().anyMatch(each -> ((DefaultCallerLookup<V>) each).isFresh()));
        lookups.forEach(each -> members.add(new Member(members.size(), (DefaultCallerLookup<V>) each)));
        checkArgument(
                members.stream().allMatch(member -> member.lookup.reader().equals(reader)),
                "The reads of a batch must be of one cache.");
    }

    public static <V> List<Optional<V>> read(
            List<CallerLookup<V>> lookups, Function<List<Integer>, List<Optional<V>>> loader) {
        checkArgument(
                lookups.size() <= DefaultGatedCache.MAX_KEYS_PER_CALL,
                "A batch has at most %s keys, not %s.",
                DefaultGatedCache.MAX_KEYS_PER_CALL,
                lookups.size());
        return lookups.isEmpty() ? List.of() : new CallerBatch<>(lookups, loader).read();
    }

    private List<Optional<V>> read() {
        boolean wasDoubted = reader.path().isDoubted();
        for (Member member : members) {
            member.answer = member.lookup.isAskedByOwnLoader() ? null : member.lookup.answerAtOnce();
        }
        try {
            answerAll();
            if (!wasDoubted && reader.path().isDoubted()) {
                // A spot check among these keys has proved the filter wrong, so its other rejections may be too.
                members.stream()
                        .filter(member -> requireNonNull(member.answer).isEmpty() && member.lookup.wasDenied())
                        .forEach(member -> member.answer = null);
                answerAll();
            }
        } finally {
            // After a failure, no key may keep its lease for a caller that has left.
            attempts().forEach(attempt -> attempt.load().abandon());
        }
        return members.stream().map(member -> requireNonNull(member.answer)).toList();
    }

    private Stream<Member> unanswered() {
        return members.stream().filter(member -> member.answer == null);
    }

    private Stream<Attempt> attempts() {
        return unanswered().flatMap(member -> Stream.ofNullable(member.attempt));
    }

    private void answerAll() {
        while (unanswered().findAny().isPresent()) {
            CompletableFuture<?>[] decisions = unanswered()
                    .filter(member -> member.attempt == null && !member.lookup.isAskedByOwnLoader())
                    .map(Member::begin)
                    .toArray(CompletableFuture<?>[]::new);
            reader.threads().awaitEnd(CompletableFuture.allOf(decisions));
            List<Member> due = unanswered().filter(this::isDueElseAnswer).toList();
            if (!due.isEmpty()) {
                load(due);
            } else if (attempts().findAny().isPresent() && unanswered().allMatch(member -> member.attempt != null)) {
                awaitOtherCalls();
            }
        }
    }

    /** True if the next run must load this key. Otherwise takes the key's answer, if that has come. */
    private boolean isDueElseAnswer(Member member) {
        Attempt attempt = member.attempt;
        if (attempt == null) {
            return true;
        }
        boolean hasAnswer = attempt.get().result().isDone();
        if (!hasAnswer && !attempt.load().turn().isDone() && !hasGivenUpWaiting) {
            return false;
        }
        if (member.lookup.takeTurnOrWithdraw(attempt) != null) {
            return true;
        }
        member.attempt = null;
        if (hasAnswer) {
            member.answer = member.lookup.answerOf(attempt);
        } else {
            attempt.get().result().cancel(false);
            reader.stats().record(Event.LOAD);
        }
        return !hasAnswer;
    }

    private void awaitOtherCalls() {
        CompletableFuture<?>[] steps = attempts().map(Attempt::turnOrAnswer).toArray(CompletableFuture<?>[]::new);
        CompletableFuture<?>[] turns =
                attempts().map(attempt -> attempt.load().turn()).toArray(CompletableFuture<?>[]::new);
        CompletableFuture<?> next =
                CompletableFuture.anyOf(CompletableFuture.allOf(steps), CompletableFuture.anyOf(turns));
        hasGivenUpWaiting = first.awaitOrGiveUp(
                next, () -> attempts().anyMatch(attempt -> attempt.get().waitsForLoad()), deadline);
        checkNotStopped();
    }

    /** A wait also ends at an interrupt and at a close. This throws for both. */
    private void checkNotStopped() {
        reader.threads().checkOpen();
        if (Thread.currentThread().isInterrupted()) {
            reader.await(new CompletableFuture<>(), deadline);
        }
    }

    private void load(List<Member> due) {
        List<Optional<V>> rows;
        try {
            rows = runLoader(due);
        } catch (RuntimeException failure) {
            fallBack(due, failure);
            return;
        }
        for (int nth = 0; nth < due.size(); nth++) {
            Member member = due.get(nth);
            if (member.attempt != null) {
                member.lookup.end(member.attempt.load(), rows.get(nth));
            }
            member.answer = rows.get(nth);
        }
        // The caller's next read must find these stored, and know if one of them has proved the filter wrong.
        for (Member member : due) {
            Optional.ofNullable(member.attempt)
                    .ifPresent(
                            attempt -> reader.threads().awaitEnd(attempt.get().result()));
            member.attempt = null;
        }
    }

    /** Throws the failure, unless every key has an answer without this run, as after a refresh or a spot check. */
    private void fallBack(List<Member> due, RuntimeException failure) {
        due.stream()
                .flatMap(member -> Stream.ofNullable(member.attempt))
                .forEach(attempt -> attempt.load().fail(failure));
        for (Member member : due) {
            Attempt attempt = member.attempt;
            if (attempt != null) {
                reader.threads().awaitEnd(attempt.get().result());
                member.answer = member.lookup.fallBack(
                        attempt,
                        attempt.get().result().exceptionally(none -> null).getNow(null),
                        failure);
            }
            if (member.answer == null) {
                throw failure;
            }
            member.attempt = null;
        }
    }

    /** One run takes one permit of the load limit. */
    private List<Optional<V>> runLoader(List<Member> due) {
        List<Key> keys = due.stream().map(member -> member.lookup.key()).toList();
        Set<String> spellings = keys.stream().map(Key::spelling).collect(Collectors.toSet());
        LoaderInvoker run = first.invokerFor(spellings::contains);
        LoadReads reads = run.newReads(keys, false);
        due.stream()
                .flatMap(member -> Stream.ofNullable(member.attempt))
                .forEach(attempt -> attempt.load().runsInBatch(reads));
        LoadCap.Permit permit = awaitPermit(
                LoadCap.Kind.commonTo(due.stream()
                        .map(member -> member.attempt == null
                                ? LoadCap.Kind.ORDINARY
                                : member.attempt.load().kind())
                        .collect(Collectors.toSet())),
                run.hasParent());
        try {
            List<Integer> positions =
                    due.stream().map(member -> member.position).toList();
            return run.call(Route.PRIMARY, reads, () -> CompletableFuture.completedFuture(loader.apply(positions)))
                    .toCompletableFuture()
                    .join();
        } catch (CompletionException e) {
            Throwables.throwIfUnchecked(requireNonNull(e.getCause()));
            throw e;
        } finally {
            permit.end();
        }
    }

    private LoadCap.Permit awaitPermit(LoadCap.Kind kind, boolean isWithinLoad) {
        CompletableFuture<?> decided = new CompletableFuture<>();
        LoadCap.Permit permit = reader.cap().permit(() -> decided.complete(null));
        if (isWithinLoad || hasGivenUpWaiting) {
            permit.bypassCap();
        }
        isAwaited.thenRun(permit::bypassCap);
        if (!permit.request(kind)) {
            throw LoadCap.tooManyWaiting();
        }
        permit.limitWait(reader.settings().deadline(), () -> decided.complete(null));
        if (first.awaitOrGiveUp(decided, () -> true, reader.newDeadline())) {
            permit.bypassCap();
        }
        if (permit.withdraw()) {
            throw LoadCap.tooManyWaiting();
        }
        return permit;
    }
}
