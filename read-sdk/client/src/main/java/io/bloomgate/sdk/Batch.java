package io.bloomgate.sdk;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.format.KeyEncoding;
import io.bloomgate.format.KeyHash;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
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

    /** Each route has rounds of its own, so that a replica which hangs holds up no load from the primary. */
    private final Map<Route, Line> lines = new EnumMap<>(Route.class);

    /** The keys that may yet need a load, which the first round waits for. */
    @GuardedBy("this")
    private final Set<Member> undecided = new HashSet<>();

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
        lines.put(Route.PRIMARY, new Line(Route.PRIMARY));
        if (loader.hasReplica()) {
            lines.put(Route.REPLICA, new Line(Route.REPLICA));
        }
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
                line(route)
                        .gathered
                        .computeIfAbsent(this, member -> new ArrayList<>())
                        .add(row);
            }
            unblockBatch();
            return row;
        }

        @Override
        public void unblockBatch() {
            synchronized (Batch.this) {
                undecided.remove(this);
            }
            lines.values().forEach(Line::loadIfDue);
        }

        @Override
        public boolean interrupt(Route route) {
            return line(route).run.interrupt();
        }

        @Override
        public CompletableFuture<?> reportAbsent() {
            return binding.reportAbsent(binding.onAbsent(), key, threads.loaders());
        }

        @Override
        public boolean isNested() {
            return line(Route.PRIMARY).run.hasParent();
        }

        @Override
        public void borrowPlace() {
            List<Round> rounds = new ArrayList<>();
            synchronized (Batch.this) {
                borrowsPlace = true;
                for (Line line : lines.values()) {
                    Optional.ofNullable(line.current).ifPresent(rounds::add);
                }
            }
            rounds.forEach(round -> round.turn.lend());
        }

        @Override
        public void mark(LoadCap.Kind itsKind) {
            kind = itsKind;
        }

        @Override
        public boolean readsReplicas() {
            return loader.hasReplica();
        }

        @Override
        public boolean isBatched() {
            return true;
        }
    }

    private Line line(Route route) {
        return requireNonNull(lines.get(route));
    }

    /** One route's rounds, one after another. The batch's lock guards {@code gathered} and {@code current}. */
    private final class Line {
        private final Route route;
        private final LoaderRun run;
        private volatile Set<String> beingLoaded = Set.of();

        /** The keys that wait for the next round, each with the loads that it will complete. */
        private final Map<Member, List<CompletableFuture<Optional<Value>>>> gathered = new LinkedHashMap<>();

        private @Nullable Round current;

        Line(Route route) {
            this.route = route;
            this.run = new LoaderRun(threads, binding.name(), spelling -> beingLoaded.contains(spelling));
        }

        void loadIfDue() {
            Round round;
            boolean skipsLine;
            synchronized (Batch.this) {
                if (!undecided.isEmpty() || current != null || gathered.isEmpty()) {
                    return;
                }
                round = new Round(this);
                gathered.entrySet().removeIf(entry -> round.take(entry.getKey(), entry.getValue()));
                current = round;
                skipsLine = borrowsPlace || run.hasParent();
            }
            if (skipsLine) {
                round.turn.lend();
            }
            round.request();
        }
    }

    /** One turn of the loader. Its keys are all taken before it is requested. */
    private final class Round {
        private final Map<K, List<CompletableFuture<Optional<Value>>>> waiting = new LinkedHashMap<>();
        private final Set<String> spellings = new HashSet<>();
        private final Set<KeyHash> hashes = new HashSet<>();
        private final CompletableFuture<?> ended = new CompletableFuture<>();
        private final Set<LoadCap.Kind> kinds = EnumSet.noneOf(LoadCap.Kind.class);
        private final Line line;
        private final LoadCap.Turn turn;
        private boolean spellingsMayClash;

        Round(Line line) {
            this.line = line;
            turn = cap.turn(this::load);
        }

        /**
         * Refuses a second spelling of a key: the loader would return the row under one, and so call the other absent.
         */
        boolean take(Member member, List<CompletableFuture<Optional<Value>>> loads) {
            Slot slot = toSlot.apply(member.bytes);
            if (!hashes.add(slot.hash())) {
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
            line.beingLoaded = spellings;
            line.run
                    .start(line.route, () -> CompletableFuture.completedFuture(loadEncoded()))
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
                Map<K, V> rows = loader.of(line.route).load(Set.copyOf(left));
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
                line.current = null;
            }
            threads.after(Duration.ZERO, line::loadIfDue);
        }
    }
}
