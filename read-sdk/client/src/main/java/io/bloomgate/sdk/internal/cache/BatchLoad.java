package io.bloomgate.sdk.internal.cache;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.format.KeyEncoding;
import io.bloomgate.format.KeyHash;
import io.bloomgate.sdk.BatchLoader;
import io.bloomgate.sdk.Route;
import io.bloomgate.sdk.internal.load.LoadCap;
import io.bloomgate.sdk.internal.load.LoadTask;
import io.bloomgate.sdk.internal.model.Key;
import io.bloomgate.sdk.internal.model.Slot;
import io.bloomgate.sdk.internal.model.Value;
import io.bloomgate.sdk.internal.tables.LoadReads;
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
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Gathers the loads of one {@code getAll} into as few runs of the batch loader as it can.
 *
 * <p>Each key passes the gate and takes its lease by itself. The loader runs once every key has an answer, needs a
 * load, or is being loaded by another call. It never waits for those other calls, or two batches could deadlock. Keys
 * that turn out to need a load later go into the next round.
 */
final class BatchLoad<K, V> {
    private final TypedReader<K, V> reader;

    private final LoaderPair<BatchLoader<K, V>> loader;

    /** The primary and the replicas have a queue each, so that a replica which hangs holds up no other load. */
    private final Map<Route, RouteQueue> queues = new EnumMap<>(Route.class);

    /** The keys that may yet need a load, which the first round waits for. */
    @GuardedBy("this")
    private final Set<Member> undecided = new HashSet<>();

    @GuardedBy("this")
    private boolean bypassesCap;

    /** The caller's thread makes the batch, and must {@link #add} all keys before it starts to read any. */
    BatchLoad(TypedReader<K, V> reader, LoaderPair<BatchLoader<K, V>> loader) {
        this.reader = reader;

        this.loader = loader;
        queues.put(Route.PRIMARY, new RouteQueue(Route.PRIMARY));
        if (loader.hasReplica()) {
            queues.put(Route.REPLICA, new RouteQueue(Route.REPLICA));
        }
    }

    synchronized LoadTask add(K key, Key bytes) {
        Member member = new Member(key, bytes);
        undecided.add(member);
        return member;
    }

    private final class Member implements LoadTask {
        private final K key;
        private final Key bytes;
        private final Map<Route, LoadReads> reads = new ConcurrentHashMap<>(2);
        private volatile LoadCap.Kind kind = LoadCap.Kind.ORDINARY;

        Member(K key, Key bytes) {
            this.key = UserCode.ownCopy(key);
            this.bytes = bytes;
        }

        @Override
        public CompletableFuture<Optional<Value>> start(Route route) {
            CompletableFuture<Optional<Value>> row = new CompletableFuture<>();
            synchronized (BatchLoad.this) {
                queue(route)
                        .gathered
                        .computeIfAbsent(this, member -> new ArrayList<>())
                        .add(row);
            }
            unblockBatch();
            return row;
        }

        @Override
        public @Nullable LoadReads reads(Route route) {
            return reads.get(route);
        }

        @Override
        public void unblockBatch() {
            synchronized (BatchLoad.this) {
                undecided.remove(this);
            }
            queues.values().forEach(RouteQueue::loadIfDue);
        }

        @Override
        public boolean interrupt(Route route) {
            return queue(route).run.interrupt();
        }

        @Override
        public CompletableFuture<?> reportAbsent() {
            UserCode<K, V> code = reader.userCode();
            return code.reportAbsent(code.onAbsent(), key, reader.threads().loaders());
        }

        @Override
        public boolean isNested() {
            return queue(Route.PRIMARY).run.hasParent();
        }

        @Override
        public void bypassCap() {
            List<Round> rounds = new ArrayList<>();
            synchronized (BatchLoad.this) {
                bypassesCap = true;
                for (RouteQueue queue : queues.values()) {
                    Optional.ofNullable(queue.current).ifPresent(rounds::add);
                }
            }
            rounds.forEach(round -> round.permit.bypassCap());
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

    private RouteQueue queue(Route route) {
        return requireNonNull(queues.get(route));
    }

    /** Runs one route's rounds, one after another. The batch's lock guards {@code gathered} and {@code current}. */
    private final class RouteQueue {
        private final Route route;
        private final LoaderInvoker run;
        private volatile Set<String> beingLoaded = Set.of();

        /** The keys that wait for the next round, each with the futures that its row will complete. */
        private final Map<Member, List<CompletableFuture<Optional<Value>>>> gathered = new LinkedHashMap<>();

        private @Nullable Round current;

        RouteQueue(Route route) {
            this.route = route;
            this.run = new LoaderInvoker(
                    reader.threads(), reader.userCode().name(), spelling -> beingLoaded.contains(spelling));
        }

        void loadIfDue() {
            Round round;
            boolean bypasses;
            synchronized (BatchLoad.this) {
                if (!undecided.isEmpty() || current != null || gathered.isEmpty()) {
                    return;
                }
                round = new Round(this);
                gathered.entrySet().removeIf(entry -> round.take(entry.getKey(), entry.getValue()));
                current = round;
                bypasses = bypassesCap || run.hasParent();
            }
            if (bypasses) {
                round.permit.bypassCap();
            }
            round.request();
        }
    }

    /** One run of the batch loader, which takes one permit. All its keys are added before it requests that. */
    private final class Round {
        private final Map<K, List<CompletableFuture<Optional<Value>>>> waiting = new LinkedHashMap<>();
        private final List<Member> members = new ArrayList<>();
        private final Set<String> spellings = new HashSet<>();
        private final Set<KeyHash> hashes = new HashSet<>();
        private final Set<LoadCap.Kind> kinds = EnumSet.noneOf(LoadCap.Kind.class);
        private final RouteQueue queue;
        private final LoadCap.Permit permit;
        private boolean spellingsMayClash;

        Round(RouteQueue queue) {
            this.queue = queue;
            permit = reader.cap().permit(this::load);
        }

        /** False for a second spelling of a key in this round: the loader would return the row under only one. */
        boolean take(Member member, List<CompletableFuture<Optional<Value>>> loads) {
            Slot slot = reader.path().entries().slot(member.bytes);
            if (!hashes.add(slot.hash())) {
                return false;
            }
            members.add(member);
            kinds.add(member.kind);
            spellingsMayClash |=
                    reader.settings().filter() != null && slot.encoding().equals(KeyEncoding.EXACT.id());
            spellings.add(member.bytes.spelling());
            waiting.put(member.key, loads);
            return true;
        }

        void request() {
            if (!permit.request(LoadCap.Kind.commonTo(kinds))) {
                end(Map.of(), LoadCap.tooManyWaiting());
                return;
            }
            // After a deadline the caller has gone, and the keys' leases would only keep other processes waiting.
            permit.limitWait(reader.settings().deadline(), () -> end(Map.of(), LoadCap.tooManyWaiting()));
        }

        private void load() {
            queue.beingLoaded = spellings;
            LoadReads reads = queue.run.newReads(
                    members.stream().map(member -> member.bytes).toList(), false);
            members.forEach(member -> member.reads.put(queue.route, reads));
            queue.run
                    .start(queue.route, reads, () -> CompletableFuture.completedFuture(loadEncoded()))
                    .whenComplete((rows, failure) -> {
                        permit.end();
                        end(rows, failure);
                    });
        }

        /** Until the collation is known, two keys may name one row. So keys that were not found are tried again. */
        private Map<K, Optional<Value>> loadEncoded() throws Exception {
            Map<K, Optional<Value>> encoded = new HashMap<>();
            Set<K> left = new HashSet<>(waiting.keySet());
            boolean foundAny;
            do {
                Map<K, V> rows = loadRows(Set.copyOf(left));
                if (!left.containsAll(rows.keySet())) {
                    throw new IllegalStateException("It returned a key that it was not given. Return each row under the"
                            + " key as it was asked for, not as the column spells it.");
                }
                rows.forEach((key, row) -> encoded.put(key, reader.userCode().encode(Optional.ofNullable(row), null)));
                foundAny = left.removeIf(key -> rows.get(key) != null);
            } while (spellingsMayClash && foundAny && !left.isEmpty());
            return encoded;
        }

        /** Keys that are loaded one by one each follow only what their own load reads. */
        private Map<K, V> loadRows(Set<K> keys) throws Exception {
            BatchLoader<K, V> chosen = loader.of(queue.route);
            if (!(chosen instanceof UserCode.OneByOne<K, V> each)) {
                return chosen.load(keys);
            }
            Map<K, V> rows = new HashMap<>();
            for (Member member : members) {
                if (keys.contains(member.key)) {
                    LoadReads own = queue.run.newReads(
                            List.of(member.bytes),
                            !(each.single() instanceof UserCode.Blocking)
                                    && reader.settings().reliesOnWatching());
                    member.reads.put(queue.route, own);
                    own.begin();
                    LoadReads ofRound = LoadReads.replace(own);
                    try {
                        rows.putAll(each.load(Set.of(member.key)));
                    } finally {
                        LoadReads.replace(ofRound);
                    }
                }
            }
            return rows;
        }

        private void end(Map<K, Optional<Value>> rows, @Nullable Throwable failure) {
            waiting.forEach((key, futures) -> futures.forEach(row -> {
                if (failure == null) {
                    row.complete(rows.getOrDefault(key, Optional.empty()));
                } else {
                    row.completeExceptionally(failure);
                }
            }));
            synchronized (BatchLoad.this) {
                queue.current = null;
            }
            reader.threads().after(Duration.ZERO, queue::loadIfDue);
        }
    }
}
