package io.bloomgate.daemon.publish;

import com.google.common.collect.Streams;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.filter.ChangedKey;
import io.bloomgate.daemon.filter.Checkpoints;
import io.bloomgate.daemon.filter.FilterState;
import io.bloomgate.daemon.filter.Generation;
import io.bloomgate.daemon.filter.Progress;
import io.bloomgate.daemon.filter.VisibilityHorizon;
import io.bloomgate.format.KeyEncoding;
import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Message;
import io.bloomgate.format.Mode;
import io.bloomgate.format.Stamp;
import io.bloomgate.format.Step;
import io.bloomgate.format.Tables;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps Redis a copy of one {@link FilterState} while this daemon leads, and tells readers of each write.
 *
 * <p>The stream's thread brings changes, and Redis's event loop brings replies. Both take this object's lock, which
 * also guards its {@link Partition}s. It starts no thread and reads no clock, so a simulation can drive it.
 */
public final class Publisher implements FilterState.Listener {
    /** Few large writes at once, so that a fence's writes do not queue behind a whole filter. */
    private static final int MAX_UPLOADS = 2;

    /**
     * How many transactions are written one by one between two reports of visibility, which come 20 times a second
     * while rows change. Further ones wait for the next report or a fence, and then share their scripts, since a script
     * costs Redis more than its rows do.
     */
    private static final int PROMPT_TRANSACTIONS = 32;

    /** Beyond this many, a fence that would have to wait confirms nothing. */
    private static final int MAX_BARRIERS = 4096;

    private static final KeyHash DEFINITIONS = Tables.key(Tables.DEFINITIONS);

    private enum Phase {
        NEW,
        RUNNING,
        STOPPED
    }

    /** A fence that waits until each partition has written its number of changes. */
    @SuppressWarnings("ArrayRecordComponent") // Barriers are never compared.
    private record Barrier(long[] changes, boolean forValues, CompletableFuture<List<Stamp>> stamps) {}

    private final Storage storage;
    private final Supplier<CompletableFuture<?>> confirmLease;
    private final VisibilityTracker visibility;
    private final Executor completions;
    private final Objections objections = new Objections();
    private final long leastKeysToScanFor;
    private final long firstEpoch;
    private final AtomicLong lastId;

    @GuardedBy("this")
    private final Map<Integer, Partition> partitions = new LinkedHashMap<>();

    /** The same, for the look-up that each changed key needs. */
    @GuardedBy("this")
    private final @Nullable Partition[] byIndex = new Partition[Layout.PARTITIONS];

    @GuardedBy("this")
    private final Deque<Barrier> keyBarriers = new ArrayDeque<>();

    @GuardedBy("this")
    private final Deque<Barrier> valueBarriers = new ArrayDeque<>();

    @GuardedBy("this")
    private final FeedWriter feed;

    @GuardedBy("this")
    private final ModeSwitch mode;

    @GuardedBy("this")
    private FilterState.Bits bits = new FilterState.Bits(null, 0, KeyEncoding.EXACT);

    @GuardedBy("this")
    private @Nullable Checkpoints checkpoint;

    /** For each server, how far all evictions are known. That is the checkpoint, which waits for look-ups. */
    @GuardedBy("this")
    private List<Progress> evicted = List.of();

    @GuardedBy("this")
    private Phase phase = Phase.NEW;

    @GuardedBy("this")
    private int uploads;

    @GuardedBy("this")
    private boolean uploadEnded;

    /** Follows the partition that last evicted deferred keys. */
    @GuardedBy("this")
    private int nextToResume;

    /** False from a scan that was not worth it, or has failed, until the next check. */
    @GuardedBy("this")
    private boolean mayScan = true;

    @GuardedBy("this")
    private boolean unflushed;

    @GuardedBy("this")
    private boolean undated;

    /** In the filter of tables, the number of the last change that DDL may have made, until readers have been told. */
    @GuardedBy("this")
    private long lastRedefinition;

    @GuardedBy("this")
    private @Nullable VisibilityHorizon untold;

    @GuardedBy("this")
    private int promptTransactionsLeft = PROMPT_TRANSACTIONS;

    @GuardedBy("this")
    private boolean visibilityReportedSinceCheck;

    @GuardedBy("this")
    private long repairs;

    @GuardedBy("this")
    private boolean isCertain = true;

    /** The first of the quiet partitions to be checked next. They take turns. */
    @GuardedBy("this")
    private int nextToCheck;

    /** True if a partition was found lost or rolled back, so that the others must be checked too. */
    @GuardedBy("this")
    private boolean foundLoss;

    /**
     * Writes nothing until it is started.
     *
     * @param confirmLease renews the leader's lease, and fails if another daemon holds it
     * @param randomId the number from which this leader's epochs count
     * @param completions completes the futures that this returns, so that no caller's code runs under its lock
     */
    public Publisher(
            Storage storage,
            Supplier<CompletableFuture<?>> confirmLease,
            VisibilityTracker visibility,
            long randomId,
            Executor completions,
            Backlogs backlogs) {
        this.storage = storage;
        this.confirmLease = confirmLease;
        this.visibility = visibility;
        this.completions = completions;
        this.feed = new FeedWriter(storage.redis(), storage.layout());
        this.leastKeysToScanFor =
                (long) backlogs.mostAtOnce() * storage.partitions().size();
        this.mode = new ModeSwitch(completions);
        // Clearing one bit leaves 2^31 ids before a carry into the high half, which identifies the leader.
        this.firstEpoch = randomId & ~(1L << 31);
        this.lastId = new AtomicLong(firstEpoch);
        for (int index : storage.partitions()) {
            Partition partition = new Partition(new Host(), storage, backlogs, index);
            partitions.put(index, partition);
            byIndex[index] = partition;
        }
    }

    public Storage storage() {
        return storage;
    }

    public Objections objections() {
        return objections;
    }

    /** Call this before the start. A partition keeps its entries and bits if the stream replays from its checkpoint. */
    public synchronized void inherit(StoredFilter stored, Predicate<Checkpoints> isReplayed, Mode configured) {
        mode.inherit(configured, stored.partitions().stream().map(StoredPartition::mode));
        for (StoredPartition each : stored.partitions()) {
            Checkpoints left = each.checkpoint();
            partition(each.index()).inherit(each.stamp(), left != null && isReplayed.test(left) ? left : null);
        }
    }

    /** Begins to write. A partition is claimed for one key encoding, so that must be known by now. */
    public synchronized void start() {
        if (phase == Phase.NEW) {
            phase = Phase.RUNNING;
            advanceAll();
        }
    }

    /** What is in Redis stays as it is, for the next leader. */
    public synchronized void stop() {
        if (phase != Phase.STOPPED) {
            partitions.values().forEach(Partition::close);
        }
        phase = Phase.STOPPED;
        bits = new FilterState.Bits(null, bits.trust() + 1, bits.encoding());
        releaseBarriers();
        followCheckpoint(null);
        notifyAll();
    }

    @Override
    public synchronized void bitsChanged(FilterState.Bits next) {
        if (!next.encoding().equals(bits.encoding())) {
            StoredWeights.put(storage, next.encoding());
        }
        bits = next;
        advanceAll();
        releaseBarriers();
    }

    /** One write both clears the entries and tells the next leader not to take the bits over. */
    @Override
    public synchronized void trustWithdrawn(FilterState.Bits next) {
        // If trust was already gone, this can wait for the next check. Each missed event would cost 64 writes.
        partitions.values().forEach(bits.serving() == null ? Partition::clearEntriesLater : Partition::clearEntries);
        bitsChanged(next);
    }

    @Override
    public synchronized void certaintyChanged(boolean now) {
        isCertain = now;
    }

    /** The change is written when its transaction ends or soon after, or at the next check. */
    @Override
    public synchronized void touched(List<ChangedKey> keys) {
        boolean isWholeTable = bits.encoding().equals(KeyEncoding.WHOLE_TABLE);
        for (ChangedKey key : keys) {
            if (isWholeTable) {
                partition(key.hash().partition()).clearEntriesLater();
            } else {
                partition(key.hash().partition()).touch(key.hash(), key.mayBeNew());
            }
        }
        if (storage.isOfTables() && keys.stream().anyMatch(key -> key.hash().equals(DEFINITIONS))) {
            noteRedefinition();
        }
        unflushed = true;
        undated = true;
    }

    /** Evicts a key that the stream has not named. */
    public void evict(KeyHash key) {
        touched(List.of(ChangedKey.known(key)));
    }

    @Override
    public synchronized void clearEntries() {
        partitions.values().forEach(Partition::clearEntries);
        noteRedefinition();
        advanceAll();
    }

    @Override
    public synchronized void reached(@Nullable Checkpoints next) {
        boolean isFirst = checkpoint == null && next != null;
        checkpoint = next;
        if (isFirst) {
            // Until Redis has a checkpoint, the next leader would have to scan.
            partitions.values().forEach(Partition::requireWrite);
            advanceAll();
        }
        if (undated) {
            // Dated now and not when they are written, so that a poll in between can vouch for them.
            undated = false;
            long now = visibility.recordChange();
            partitions.values().forEach(partition -> partition.date(now));
        }
        if (unflushed && promptTransactionsLeft > 0) {
            promptTransactionsLeft--;
            flush();
        }
        followCheckpoint(next);
    }

    @GuardedBy("this")
    private void followCheckpoint(@Nullable Checkpoints next) {
        if (next == null || evicted.isEmpty()) {
            evicted.forEach(Progress::end);
            evicted = next == null
                    ? List.of()
                    : next.byServer().stream().map(Progress::new).toList();
            return;
        }
        for (int server = 0; server < evicted.size(); server++) {
            evicted.get(server).reach(next.byServer().get(server));
        }
    }

    /** Blocks the stream while a key's partition has too many pending changes. Redis's time limit ends the wait. */
    public synchronized void awaitRoom(List<ChangedKey> keys) throws InterruptedException {
        for (ChangedKey key : keys) {
            while (phase == Phase.RUNNING && partition(key.hash().partition()).isBackedUp()) {
                flush();
                wait();
            }
        }
    }

    /** Tells readers which changes are visible by now, and writes the transactions that waited for this. */
    public synchronized void onVisible(VisibilityHorizon horizon) {
        untold = horizon;
        tellWhatIsVisible();
        if (promptTransactionsLeft == 0) {
            flush();
        }
        promptTransactionsLeft = PROMPT_TRANSACTIONS;
        visibilityReportedSinceCheck = true;
    }

    /** A reader that knew DDL to be visible, and had not heard of it, would go by what statements read before it. */
    @GuardedBy("this")
    private void tellWhatIsVisible() {
        if (untold == null
                || (lastRedefinition != 0 && !partition(Tables.PARTITION).hasWritten(lastRedefinition, false))) {
            return;
        }
        if (lastRedefinition != 0) {
            lastRedefinition = 0;
            feed.flush();
        }
        visibility
                .advance(untold, firstEpoch)
                .ifPresent(news -> storage.redis().publish(storage.layout().feed(), news));
        untold = null;
    }

    @GuardedBy("this")
    private void noteRedefinition() {
        lastRedefinition = storage.isOfTables() ? partition(Tables.PARTITION).changesTaken() : 0;
    }

    /**
     * Completes with that mode once Redis has it in every partition, and readers have been told; or with another mode,
     * if a switch to that comes first.
     */
    public synchronized CompletableFuture<Mode> switchMode(Mode next) {
        CompletableFuture<Mode> written = mode.switchTo(next);
        check();
        return written;
    }

    public synchronized Mode mode() {
        return mode.current();
    }

    /** Checks that Redis still has every partition as it was written, and retries what has failed. */
    public synchronized void check() {
        check(partitions.size(), null);
    }

    /**
     * Like {@link #check()}, but only this many of the quiet partitions are checked, in turn. For the others, readers
     * get an empty step.
     *
     * @param atRest takes the checks of those that have nothing at all to write; null to write to them too
     */
    public synchronized void check(int quietOnes, @Nullable KeyChecks atRest) {
        if (!visibilityReportedSinceCheck) {
            // Visibility is not reported while a server is silent. Other servers' evictions must not wait for it.
            promptTransactionsLeft = Integer.MAX_VALUE;
        }
        visibilityReportedSinceCheck = false;
        mayScan = true;
        StoredWeights.check(storage, bits.encoding());
        int nth = 0;
        for (Partition partition : partitions.values()) {
            boolean hasTurn = Math.floorMod(nth++ - nextToCheck, partitions.size()) < quietOnes;
            boolean isShared = hasTurn && atRest != null && partition.tryCheckAtRest(atRest);
            partition.check(hasTurn && !isShared);
        }
        nextToCheck = (nextToCheck + quietOnes) % partitions.size();
        advanceAll();
        partitions.values().forEach(Partition::sendHeartbeatIfQuiet);
        feed.flush();
    }

    /**
     * Completes once Redis has acknowledged every change so far, with each partition's stamp. It does not wait for a
     * partition that is untrusted or failing, whose stamp is {@link Stamp#NONE}.
     */
    public CompletableFuture<List<Stamp>> acknowledged() {
        return acknowledged(true);
    }

    /** Like {@link #acknowledged()}, but values whose evictions have been deferred may still be there. */
    public CompletableFuture<List<Stamp>> acknowledgedKeys() {
        return acknowledged(false);
    }

    private synchronized CompletableFuture<List<Stamp>> acknowledged(boolean forValues) {
        Deque<Barrier> barriers = forValues ? valueBarriers : keyBarriers;
        if (!isCertain || barriers.size() >= MAX_BARRIERS) {
            return CompletableFuture.completedFuture(Stamp.NONE_AT_ALL);
        }
        flush();
        long[] changes = new long[Layout.PARTITIONS];
        partitions.values().forEach(partition -> changes[partition.index()] = partition.changesTaken());
        Barrier barrier = new Barrier(changes, forValues, new CompletableFuture<>());
        if (barriers.isEmpty() && isPassed(barrier)) {
            return CompletableFuture.completedFuture(confirmedStamps());
        }
        barriers.add(barrier);
        return barrier.stamps();
    }

    /**
     * Like {@link #acknowledged()}, but first waits until all evictions up to these positions are known. The stream
     * passes an event before it has looked up the rows that a cascade or DDL has changed.
     */
    synchronized CompletableFuture<List<Stamp>> acknowledgedWithEvictions(List<BinlogPosition> ends) {
        if (evicted.isEmpty() || !isCertain) {
            return CompletableFuture.completedFuture(Stamp.NONE_AT_ALL);
        }
        // Where readers ask for values, a value that is loaded before its change is known to be visible is soon loaded
        // again. So the next evictions wait for the poll that they set off, or for the next fence.
        promptTransactionsLeft = visibilityReportedSinceCheck ? 0 : promptTransactionsLeft;
        CompletableFuture<Void> known = CompletableFuture.allOf(
                Streams.zip(evicted.stream(), ends.stream(), Progress::passing).toArray(CompletableFuture<?>[]::new));
        return known.isDone()
                ? known.thenCompose(done -> acknowledged())
                : known.handleAsync((done, failure) -> failure == null, completions)
                        .thenCompose(passed ->
                                passed ? acknowledged() : CompletableFuture.completedFuture(Stamp.NONE_AT_ALL));
    }

    /** By partition, the lowest stamp that is as good as a fence's. It stays the same while no row changes. */
    synchronized Map<Integer, Stamp> floorsOf(List<Stamp> confirmed) {
        Map<Integer, Stamp> floors = new TreeMap<>();
        partitions.forEach((index, each) -> floors.put(index, each.floorOf(confirmed.get(index))));
        return floors;
    }

    synchronized void answer(List<Stamp> stamps, List<Message.Ask> asks) {
        // This goes first, so that no cache in doubt uses the answer to reject a key.
        sendDoubtedCaches();
        feed.answer(stamps, asks);
    }

    /** Tells readers that their fence requests have arrived, and that the answers are late. */
    void sendBusy() {
        storage.redis().publish(storage.layout().feed(), new Message.Busy(firstEpoch));
    }

    /** Tells readers which caches must reject nothing, if any. */
    public void sendDoubtedCaches() {
        List<String> caches = objections.doubtedCaches();
        if (!caches.isEmpty()) {
            storage.redis().publish(storage.layout().feed(), new Message.Doubted(firstEpoch, caches));
        }
    }

    /** True if this publisher has issued the epoch. */
    public boolean issued(long epoch) {
        return Stamp.sameLeader(firstEpoch, epoch);
    }

    /** A new id for an epoch, a generation or an upload. */
    public long newId() {
        return lastId.incrementAndGet();
    }

    /** True if no partition has entries left that an earlier leader kept under other settings. */
    public synchronized boolean hasClaimedAll() {
        return partitions.values().stream().allMatch(Partition::isClaimed);
    }

    public synchronized boolean confirmsAll() {
        return partitions.values().stream().allMatch(Partition::isHealthy);
    }

    public synchronized boolean isInstalled(Generation generation) {
        return partitions.values().stream().allMatch(partition -> partition.holds(generation));
    }

    /** Why a step in Redis has failed, if one has and has not succeeded since. */
    public synchronized Optional<String> failure() {
        return partitions.values().stream()
                .map(Partition::failure)
                .filter(Objects::nonNull)
                .findFirst();
    }

    /** How often a partition was found lost, rolled back or overwritten. */
    public synchronized long repairs() {
        return repairs;
    }

    @GuardedBy("this")
    private void flush() {
        if (unflushed) {
            unflushed = false;
            partitions.values().forEach(Partition::flush);
        }
    }

    private synchronized void afterStep(Partition partition, Runnable outcome) {
        outcome.run();
        releaseBarriers();
        if (foundLoss) {
            partitions.values().forEach(Partition::requireCheck);
        }
        if (uploadEnded || foundLoss) {
            uploadEnded = false;
            foundLoss = false;
            advanceAll();
        } else {
            partition.advance();
        }
        Mode wanted = mode.current();
        if (mode.isSwitching() && partitions.values().stream().allMatch(each -> each.isIn(wanted))) {
            feed.flush();
            mode.endSwitch();
        }
        if (partitions.values().stream().noneMatch(Partition::isBusy)) {
            feed.flush();
        }
        tellWhatIsVisible();
        notifyAll();
    }

    /**
     * If Redis has fewer keys than there are deferred evictions, it is quicker to go through those keys. This takes
     * over the upload's turn that the caller holds.
     */
    @GuardedBy("this")
    private boolean tryBeginScan() {
        if (!mayScan
                || deferredKeys() < leastKeysToScanFor
                || partitions.values().stream().anyMatch(Partition::hasUseForScan)) {
            return false;
        }
        CachedRows.count(storage)
                .thenCompose(this::scanIfQuicker)
                .exceptionally(failure -> List.of())
                .thenAcceptAsync(this::endScan, completions);
        return true;
    }

    /** Completes with what hands the result to each partition, or with nothing if there is no scan. */
    private synchronized CompletableFuture<List<Runnable>> scanIfQuicker(CachedRows rows) {
        if (rows.keysInRedis() > deferredKeys()) {
            return CompletableFuture.completedFuture(List.of());
        }
        List<Runnable> handOver =
                partitions.values().stream().map(each -> each.beforeScan(rows)).toList();
        return rows.scan().thenApply(done -> handOver);
    }

    private synchronized void endScan(List<Runnable> handOver) {
        handOver.forEach(Runnable::run);
        mayScan = !handOver.isEmpty();
        uploads--;
        advanceAll();
    }

    @GuardedBy("this")
    private long deferredKeys() {
        return partitions.values().stream().mapToLong(Partition::deferredKeys).sum();
    }

    @GuardedBy("this")
    private void advanceAll() {
        partitions.values().forEach(Partition::advance);
    }

    /** Partitions take turns, or those whose writes end first would always evict first. */
    @GuardedBy("this")
    private boolean isNextToResume(int index) {
        for (int other = nextToResume; other != index; other = (other + 1) % byIndex.length) {
            Partition earlier = byIndex[other];
            if (earlier != null && earlier.awaitsTurnToResume()) {
                return false;
            }
        }
        return true;
    }

    @GuardedBy("this")
    private void releaseBarriers() {
        release(keyBarriers);
        release(valueBarriers);
    }

    @GuardedBy("this")
    private void release(Deque<Barrier> barriers) {
        while (!barriers.isEmpty() && isPassed(barriers.element())) {
            List<Stamp> stamps = confirmedStamps();
            barriers.remove().stamps().completeAsync(() -> stamps, completions);
        }
    }

    @GuardedBy("this")
    private List<Stamp> confirmedStamps() {
        List<Stamp> stamps = new ArrayList<>(Stamp.NONE_AT_ALL);
        partitions.forEach((index, partition) -> stamps.set(index, partition.confirmedStamp()));
        // If readers hear the writes before the answer, their copies of the filter need no check in Redis.
        feed.flush();
        return stamps;
    }

    @GuardedBy("this")
    private boolean isPassed(Barrier barrier) {
        return partitions.values().stream()
                .allMatch(each ->
                        !each.isConfirmed() || each.hasWritten(barrier.changes()[each.index()], barrier.forValues()));
    }

    @GuardedBy("this")
    private Partition partition(int index) {
        return Objects.requireNonNull(byIndex[index]);
    }

    /** A partition holds the publisher's lock when it calls these methods, except for {@link #afterStep}. */
    private final class Host implements Partition.Host {
        @Override
        public Partition.Wanted wanted() {
            synchronized (Publisher.this) {
                return new Partition.Wanted(checkpoint, mode.current(), mode.field());
            }
        }

        @Override
        public VisibilityTracker visibility() {
            return visibility;
        }

        @Override
        public boolean isRunning() {
            synchronized (Publisher.this) {
                return phase == Phase.RUNNING;
            }
        }

        @Override
        public FilterState.Bits bits() {
            synchronized (Publisher.this) {
                return bits;
            }
        }

        @Override
        public CompletableFuture<?> confirmLease() {
            return confirmLease.get();
        }

        @Override
        public long newId() {
            return Publisher.this.newId();
        }

        @Override
        public boolean tryBeginUpload() {
            synchronized (Publisher.this) {
                boolean hasTurn = uploads < MAX_UPLOADS;
                uploads += hasTurn ? 1 : 0;
                return hasTurn;
            }
        }

        @Override
        public boolean tryResume(int partition) {
            synchronized (Publisher.this) {
                boolean hasTurn = uploads == 0 && isNextToResume(partition) && tryBeginUpload() && !tryBeginScan();
                nextToResume = hasTurn ? (partition + 1) % byIndex.length : nextToResume;
                return hasTurn;
            }
        }

        @Override
        public void endUpload() {
            synchronized (Publisher.this) {
                uploads--;
                uploadEnded = true;
            }
        }

        @Override
        public void written(Step step, String encodingId) {
            synchronized (Publisher.this) {
                feed.add(step, encodingId, mode.current());
            }
        }

        @Override
        public void countRepair() {
            synchronized (Publisher.this) {
                repairs++;
                foundLoss = true;
            }
        }

        @Override
        public void afterStep(Partition partition, Runnable outcome) {
            Publisher.this.afterStep(partition, outcome);
        }
    }
}
