package io.bloomgate.sdk;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.format.KeyEncoding;
import io.bloomgate.format.KeyHash;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Gathers the loads of one {@code getAll}. Each key goes its own way through gate and lease. The loader runs once every
 * key has an answer, needs a load, or waits for someone else's; it never waits for those, or two batches could
 * deadlock. Keys that turn out to need a load later make a batch of their own.
 */
final class Batch<K, V> {
    private final Binding<K, V> binding;
    private final CacheSettings settings;
    private final Threads threads;
    private final LoadCap cap;
    private final Function<Key, Slot> toSlot;
    private final Routes<BatchLoader<K, V>> loader;
    private final LoaderRun run;
    private volatile Set<String> beingLoaded = Set.of();

    /** The keys that wait for the next round, each with the loads that it will complete. */
    @GuardedBy("this")
    private final Map<Member, List<CompletableFuture<Optional<Value>>>> gathered = new LinkedHashMap<>();

    /** The keys that may yet need a load, which the first round waits for. */
    @GuardedBy("this")
    private final Set<Member> undecided = new HashSet<>();

    @GuardedBy("this")
    private @Nullable Round current;

    @GuardedBy("this")
    private boolean borrowsPlace;

    /** Made on the caller's thread, which adds all keys before it starts any. */
    Batch(
            Binding<K, V> binding,
            Routes<BatchLoader<K, V>> loader,
            CacheSettings settings,
            Threads threads,
            LoadCap cap,
            Function<Key, Slot> toSlot) {
        this.binding = binding;
        this.settings = settings;
        this.threads = threads;
        this.cap = cap;
        this.toSlot = toSlot;
        this.loader = loader;
        this.run = new LoaderRun(threads, binding.name(), spelling -> beingLoaded.contains(spelling));
    }

    synchronized Load add(K key, Key bytes) {
        Member member = new Member(key, bytes);
        undecided.add(member);
        return member;
    }

    /** One key's part. */
    private final class Member implements Load {
        private final K key;
        private final Key bytes;
        private volatile LoadCap.Kind kind = LoadCap.Kind.ORDINARY;

        Member(K key, Key bytes) {
            this.key = Binding.ownCopy(key);
            this.bytes = bytes;
        }

        @Override
        public CompletableFuture<Optional<Value>> start(Route route) {
            CompletableFuture<Optional<Value>> row = new CompletableFuture<>();
            synchronized (Batch.this) {
                gathered.computeIfAbsent(this, member -> new ArrayList<>()).add(row);
            }
            unblockBatch();
            return row;
        }

        @Override
        public void unblockBatch() {
            synchronized (Batch.this) {
                undecided.remove(this);
            }
            loadIfDue();
        }

        @Override
        public void interrupt() {
            run.interrupt();
        }

        @Override
        public CompletableFuture<?> reportAbsent() {
            return binding.reportAbsent(binding.onAbsent(), key, threads.loaders());
        }

        @Override
        public boolean isNested() {
            return run.hasParent();
        }

        @Override
        public void borrowPlace() {
            Round round;
            synchronized (Batch.this) {
                borrowsPlace = true;
                round = current;
            }
            if (round != null) {
                round.turn.lend();
            }
        }

        @Override
        public void mark(LoadCap.Kind itsKind) {
            kind = itsKind;
        }

        @Override
        public boolean readsReplicas() {
            return loader.hasReplica();
        }

        Route route() {
            return kind == LoadCap.Kind.REPLICA ? Route.REPLICA : Route.PRIMARY;
        }

        @Override
        public boolean isBatched() {
            return true;
        }
    }

    private void loadIfDue() {
        Round round;
        boolean skipsLine;
        synchronized (this) {
            if (!undecided.isEmpty() || current != null || gathered.isEmpty()) {
                return;
            }
            round = new Round(gathered.keySet().iterator().next().route());
            gathered.entrySet().removeIf(entry -> round.take(entry.getKey(), entry.getValue()));
            current = round;
            skipsLine = borrowsPlace || run.hasParent();
        }
        if (skipsLine) {
            round.turn.lend();
        }
        round.request();
    }

    /** One turn of the loader. Its keys are all taken before it is requested. */
    private final class Round {
        private final Map<K, List<CompletableFuture<Optional<Value>>>> waiting = new LinkedHashMap<>();
        private final Set<String> spellings = new HashSet<>();
        private final Set<KeyHash> hashes = new HashSet<>();
        private final CompletableFuture<?> ended = new CompletableFuture<>();
        private final Set<LoadCap.Kind> kinds = EnumSet.noneOf(LoadCap.Kind.class);
        private final Route route;
        private final LoadCap.Turn turn;
        private boolean spellingsMayClash;

        Round(Route route) {
            this.route = route;
            turn = cap.turn(this::load);
        }

        /**
         * Refuses a key that takes the other route, and a second spelling of a key: the loader would return the row
         * under one, and so call the other absent.
         */
        boolean take(Member member, List<CompletableFuture<Optional<Value>>> loads) {
            Slot slot = toSlot.apply(member.bytes);
            if (member.route() != route || !hashes.add(slot.hash())) {
                return false;
            }
            kinds.add(member.kind);
            spellingsMayClash |= settings.filter() != null && slot.encoding().equals(KeyEncoding.EXACT.id());
            spellings.add(member.bytes.spelling());
            waiting.put(member.key, loads);
            return true;
        }

        void request() {
            if (!turn.request(kinds.size() == 1 ? kinds.iterator().next() : LoadCap.Kind.ORDINARY)) {
                end(Map.of(), LoadCap.tooManyWaiting());
                return;
            }
            // After a deadline the caller has gone, and the keys' leases would only keep other processes waiting.
            Timers.Timer patience = threads.after(settings.deadline(), () -> {
                if (turn.withdraw()) {
                    end(Map.of(), LoadCap.tooManyWaiting());
                }
            });
            ended.thenRun(patience::cancel);
        }

        private void load() {
            beingLoaded = spellings;
            run.start(route, () -> CompletableFuture.completedFuture(loadEncoded()))
                    .whenComplete((rows, failure) -> {
                        turn.end();
                        end(rows, failure);
                    });
        }

        /** While it is not known how the column compares, only a load that finds nothing proves its keys absent. */
        private Map<K, Optional<Value>> loadEncoded() throws Exception {
            Map<K, Optional<Value>> encoded = new HashMap<>();
            Set<K> left = new HashSet<>(waiting.keySet());
            boolean foundAny;
            do {
                Map<K, V> rows = loader.of(route).load(Set.copyOf(left));
                if (!left.containsAll(rows.keySet())) {
                    throw new IllegalStateException("It returned a key that it was not given. Return each row under the"
                            + " key as it was asked for, not as the column spells it.");
                }
                rows.forEach((key, row) -> encoded.put(key, binding.encode(Optional.ofNullable(row), null)));
                foundAny = left.removeIf(key -> rows.get(key) != null);
            } while (spellingsMayClash && foundAny && !left.isEmpty());
            return encoded;
        }

        private void end(Map<K, Optional<Value>> rows, @Nullable Throwable failure) {
            ended.complete(null);
            waiting.forEach((key, futures) -> futures.forEach(row -> {
                if (failure == null) {
                    row.complete(rows.getOrDefault(key, Optional.empty()));
                } else {
                    row.completeExceptionally(failure);
                }
            }));
            synchronized (Batch.this) {
                current = null;
            }
            threads.after(Duration.ZERO, Batch.this::loadIfDue);
        }
    }
}
