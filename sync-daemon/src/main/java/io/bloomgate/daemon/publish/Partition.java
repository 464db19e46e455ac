package io.bloomgate.daemon.publish;

import com.google.common.base.Ascii;
import com.google.common.base.Throwables;
import com.google.common.collect.Iterables;
import io.bloomgate.daemon.filter.Checkpoints;
import io.bloomgate.daemon.filter.FilterState;
import io.bloomgate.daemon.filter.Generation;
import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Mode;
import io.bloomgate.format.Reply;
import io.bloomgate.format.Script;
import io.bloomgate.format.ScriptCall;
import io.bloomgate.format.Shape;
import io.bloomgate.format.Stamp;
import io.bloomgate.format.Step;
import io.bloomgate.format.Tables;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one partition in Redis a copy of the daemon's memory, with one step under way at a time: claim it, upload a
 * generation, or write changes.
 *
 * <pre>
 * UNCLAIMED --claim--> CLAIMED --upload--> TRUSTED --trust is withdrawn--> DISTRUSTED --upload--> TRUSTED
 *     '------claim, of complete bits----------^
 * </pre>
 *
 * <p>Each step names the stamp that it expects. If Redis has another, it was flushed, rolled back or taken by another
 * daemon, and the partition is unclaimed again. The filter of {@link Tables} has no bits, so its claim makes it
 * trusted. Everything here runs under the {@link Publisher}'s lock.
 *
 * <p>Redis takes over a microsecond to evict a row, so a write with many keys <i>defers</i> that. It sets their bits,
 * hides every cached "not found" and calls every key unsettled, which is all that a fence for keys needs. Further
 * writes evict the rows when there is nothing else to do. Fences for values and the checkpoint wait for those.
 */
final class Partition {
    /**
     * With this many changes waiting and no memory left in the {@link Backlogs}, the stream waits for Redis; or, if
     * Redis is failing, they are dropped.
     */
    private static final int MAX_PENDING = 6144;

    /** Keeps a script that sets each bit by itself to a few milliseconds. */
    private static final int MAX_BATCH = 256;

    /** The same, for a script that only evicts. */
    private static final int MAX_DEFERRED_BATCH = 2048;

    /** The most keys that readers are told of in one step. It also limits the size of the segments in one write. */
    private static final int MAX_LISTED = 4096;

    /** Setting one bit costs Redis and its replicas about as much as taking this many bytes of a segment. */
    private static final int BYTES_PER_BIT = 200;

    /** Even amid many changes, a batch this much smaller than {@link Backlogs#mostAtOnce} is evicted at once. */
    private static final int SMALL_BATCH_DIVISOR = 16;

    private static final int ALL = Integer.MAX_VALUE;

    /** What Redis holds, as far as this daemon knows. */
    private enum State {
        /** Another daemon's epoch, or none. */
        UNCLAIMED,
        /** This daemon's epoch, so evictions are written. No fence confirms any bits that are there. */
        CLAIMED,
        /** Bits that this daemon keeps current, and that fences confirm. */
        TRUSTED,
        /** Bits that this daemon keeps current, but that no fence confirms, since they may lack a key. */
        DISTRUSTED
    }

    /** Whether the next step can be taken. */
    private enum Activity {
        IDLE,
        AWAITING_REPLY,
        AWAITING_UPLOAD_TURN,
        /** A step has failed, and is tried again at the next check. */
        PAUSED
    }

    /** The kinds of write, which {@code write.lua} describes. */
    private enum Kind {
        EVICTS,
        DEFERS,
        RESUMES,
        RESTS
    }

    /** What a partition needs from its filter's {@link Publisher}. */
    interface Host {
        boolean isRunning();

        FilterState.Bits bits();

        Wanted wanted();

        VisibilityTracker visibility();

        CompletableFuture<?> confirmLease();

        long newId();

        boolean tryBeginUpload();

        /** Takes an upload's turn for deferred evictions, unless there is anything more urgent. */
        boolean tryResume(int partition);

        void endUpload();

        void written(Step step, String encodingId);

        void countRepair();

        /** Runs the outcome under the lock, and then starts the partition's next step. */
        void afterStep(Partition partition, Runnable outcome);
    }

    /** What a claim or a write puts in the partition's state, besides the stamp. */
    record Wanted(@Nullable Checkpoints checkpoint, Mode mode, String modeField) {}

    /** Describes the generation that is in Redis, without keeping its bits on the heap. */
    private record Installed(long id, Shape shape, long trust) {}

    /** The rows that Redis had after the blocks up to that place had been deferred. */
    private record Scan(CachedRows rows, long upTo) {}

    private final Host host;
    private final Storage storage;
    private final Layout layout;
    private final int index;
    private final int mostAtOnce;
    private final PendingChanges pending;

    /** The Redis keys of the latest upload, until it is installed. */
    private final List<String> staged = new ArrayList<>();

    private String stampSeen = "";
    private @Nullable Checkpoints replayedFrom;
    private String claimedEncoding = "";
    private long epoch;
    private long acknowledged;
    private long sent;

    /** The stamp of the claim, or of the last write since that evicted anything. */
    private Stamp lastChange = Stamp.NONE;

    /** The latest time that the partition's set of recent changes has been given. */
    private long lastListedAt;

    /** What the last step has written, if it was a check after which no change was listed any more. */
    private @Nullable Wanted restsWith;

    /** True from a write that defers until one that leaves no deferred eviction. */
    private boolean mayHideMarkers;

    /** How many keys have been written lately. It fades with each check. */
    private long recentKeys;

    private @Nullable Scan scan;
    private int segmentsInRedis;
    private @Nullable Installed installed;
    private @Nullable Mode writtenMode;

    private Activity activity = Activity.IDLE;
    private boolean checkDue;
    private boolean hasJustResumed;
    private boolean hasCheckedClaim;

    /** True from the end of a pause until Redis has answered. */
    private boolean isRetrying;

    private boolean uploadFailed;
    private @Nullable String failure;

    Partition(Host host, Storage storage, Backlogs backlogs, int index) {
        this.mostAtOnce = backlogs.mostAtOnce();
        this.pending = new PendingChanges(backlogs.freeBytes());
        this.host = host;
        this.storage = storage;
        this.layout = storage.layout();
        this.index = index;
    }

    private State state() {
        if (epoch == 0) {
            return State.UNCLAIMED;
        }
        if (installed == null) {
            return storage.isOfTables() ? State.TRUSTED : State.CLAIMED;
        }
        return installed.trust() == host.bits().trust() ? State.TRUSTED : State.DISTRUSTED;
    }

    int index() {
        return index;
    }

    /** Takes over from the last leader. The claim keeps entries and bits if Redis is still at this checkpoint. */
    void inherit(String stamp, @Nullable Checkpoints checkpoint) {
        stampSeen = stamp;
        replayedFrom = checkpoint;
    }

    void touch(KeyHash key, boolean mayBeNew) {
        if (storage.isOfTables()) {
            // The same few keys come with every transaction, and the stream must never wait for them.
            pending.addUnlessWaiting(key, MAX_PENDING);
            return;
        }
        if (pending.isFull(MAX_PENDING) && !canWrite()) {
            // The bits are still in memory, and will be uploaded again.
            pending.dropKeys();
            installed = null;
            replayedFrom = null;
        }
        pending.add(key, mayBeNew);
    }

    void close() {
        pending.close();
    }

    void flush() {
        if (pending.release()) {
            advance();
        }
    }

    void date(long now) {
        pending.date(now);
    }

    void clearEntries() {
        pending.clearEntries();
    }

    void requireWrite() {
        pending.requireWrite();
    }

    void clearEntriesLater() {
        pending.clearEntriesLater();
    }

    /** Call this when another partition was found lost. A write that is under way is itself a check. */
    void requireCheck() {
        checkDue |= !isBusy();
    }

    /** Sends an empty step on the feed, since readers take silence for a lost feed. The stamp in Redis stays. */
    void sendHeartbeatIfQuiet() {
        if (host.isRunning() && activity == Activity.IDLE && state() != State.UNCLAIMED) {
            Shape shape = installed == null ? null : installed.shape();
            host.written(
                    new Step(index, acknowledged, new Stamp(epoch, ++sent), shape, false, List.of(), List.of(), 0),
                    claimedEncoding);
        }
    }

    /** Retries what has failed. {@code evenIfQuiet}: also write if nothing has changed, to test the stamp. */
    void check(boolean evenIfQuiet) {
        pending.release();
        recentKeys = Math.min(recentKeys / 2, mostAtOnce);
        checkDue |= evenIfQuiet || activity == Activity.PAUSED;
        uploadFailed = false;
        isRetrying |= activity == Activity.PAUSED;
        activity = activity == Activity.PAUSED ? Activity.IDLE : activity;
    }

    /** Tests the stamp and the keys far more cheaply than a write does. False if there is more to do than that. */
    boolean tryCheckAtRest(KeyChecks checks) {
        if (!host.isRunning()
                || !pending.hasWritten(pending.taken())
                || !host.wanted().equals(restsWith)) {
            return false;
        }
        List<String> keys = new ArrayList<>(List.of(layout.state(index), layout.unsettled(index)));
        for (int segment = 0; installed != null && segment < installed.shape().segments(); segment++) {
            keys.add(layout.segment(index, segment));
        }
        // Every second time is enough for that, and halves an idle daemon's commands.
        hasCheckedClaim = !hasCheckedClaim;
        if (hasCheckedClaim) {
            checks.requireClaimed(layout.state(index));
        }
        checks.add(layout.rested(index), Long.toHexString(epoch) + ":" + acknowledged, keys)
                .thenAccept(isIntact -> {
                    if (!isIntact) {
                        host.afterStep(this, this::requireCheck);
                    }
                });
        return true;
    }

    int deferredKeys() {
        return pending.deferredKeys();
    }

    /** Call this before the scan begins, and run the result once that has ended. */
    Runnable beforeScan(CachedRows rows) {
        Scan begun = new Scan(rows, pending.lastDeferred());
        return () -> scan = begun;
    }

    boolean hasUseForScan() {
        return usableScan() != null;
    }

    private @Nullable Scan usableScan() {
        scan = scan != null && pending.hasDeferred(scan.upTo()) ? scan : null;
        return scan;
    }

    boolean isClaimed() {
        return state() != State.UNCLAIMED;
    }

    boolean isBusy() {
        return activity == Activity.AWAITING_REPLY;
    }

    boolean isIn(Mode mode) {
        return writtenMode == mode;
    }

    boolean isBackedUp() {
        return pending.isFull(MAX_PENDING) && canWrite();
    }

    /** One whose server fails must not keep the others from their turns. */
    boolean awaitsTurnToResume() {
        return pending.deferredKeys() > 0 && canWrite() && !isRetrying;
    }

    private boolean canWrite() {
        return isBusy() || (activity != Activity.PAUSED && host.isRunning());
    }

    long changesTaken() {
        return pending.taken();
    }

    boolean hasWritten(long changes, boolean withEvictions) {
        return withEvictions ? pending.hasEvicted(changes) : pending.hasWritten(changes);
    }

    boolean isConfirmed() {
        return host.isRunning() && state() == State.TRUSTED && activity != Activity.PAUSED;
    }

    /** False during a retry too, so that the status does not flicker while Redis keeps failing. */
    boolean isHealthy() {
        return isConfirmed() && !isRetrying;
    }

    boolean holds(Generation generation) {
        return installed != null && installed.id() == generation.id();
    }

    Stamp confirmedStamp() {
        return isConfirmed() ? new Stamp(epoch, acknowledged) : Stamp.NONE;
    }

    /** The lowest stamp that is known to have the same entries and keys as that one. */
    Stamp floorOf(Stamp confirmed) {
        return confirmed.covers(lastChange) ? lastChange : confirmed;
    }

    @Nullable
    String failure() {
        return failure;
    }

    /** Takes the next step, unless one is under way. */
    void advance() {
        if (isBusy() || activity == Activity.PAUSED || !host.isRunning()) {
            return;
        }
        activity = Activity.IDLE;
        FilterState.Bits bits = host.bits();
        if (state() != State.UNCLAIMED
                && !claimedEncoding.equals(bits.encoding().id())) {
            // Claim a new epoch: a fence for the old bits must not confirm a key that is hashed the new way.
            startOver(Long.toHexString(epoch) + ":" + acknowledged);
        }
        Generation serving = bits.serving();
        if (state() == State.UNCLAIMED) {
            claim(bits);
        } else if (serving != null && !holds(serving) && !uploadFailed && host.tryBeginUpload()) {
            stage(serving, bits.trust(), host.newId(), 0);
        } else if (serving != null && holds(serving) && isBulk(serving.shape())) {
            activity = Activity.AWAITING_UPLOAD_TURN;
            if (host.tryBeginUpload()) {
                write(pending.next(ALL, ALL), serving);
            }
        } else if (!checkDue && !hasJustResumed && mayResume()) {
            // Before changes that are due, since those of a hot row always are.
            resume();
        } else if (checkDue || pending.isDue()) {
            hasJustResumed = false;
            write(
                    storage.isOfTables()
                            ? pending.next(MAX_BATCH, MAX_BATCH)
                            : pending.next(installed == null ? ALL : MAX_BATCH, ALL),
                    null);
        } else if (mayResume()) {
            resume();
        }
    }

    private boolean mayResume() {
        return pending.deferredKeys() > 0 && host.tryResume(index);
    }

    private void resume() {
        hasJustResumed = true;
        Scan found = usableScan();
        write(
                found == null
                        ? pending.nextDeferred(MAX_DEFERRED_BATCH, Long.MAX_VALUE, first -> true)
                        : pending.nextDeferred(MAX_DEFERRED_BATCH, found.upTo(), found.rows()::mayHave),
                null);
    }

    /** True if so many keys are new that sending whole segments is cheaper than setting single bits. */
    private boolean isBulk(Shape shape) {
        return pending.isDue()
                && pending.size() > MAX_BATCH
                && (long) Math.min(pending.newKeys(), MAX_LISTED) * shape.hashes() * BYTES_PER_BIT
                        >= shape.totalBytes() / Layout.PARTITIONS;
    }

    /** The lease is checked after the stamp was read, so a deposed leader cannot claim what its successor wrote. */
    private void claim(FilterState.Bits bits) {
        long next = host.newId();
        Wanted wanted = host.wanted();
        Generation serving = bits.serving();
        lastListedAt = host.visibility().recordChange();
        ScriptCall claim = new ScriptCall(Script.CLAIM)
                .key(layout.state(index))
                .key(layout.unsettled(index))
                .key(layout.rested(index))
                .arg(stampSeen)
                .arg(Long.toHexString(next))
                .arg(replayedFrom == null ? "" : storage.text(replayedFrom))
                .arg(host.visibility().window().toMillis())
                .arg(lastListedAt)
                .arg(bits.encoding().id())
                .arg(wanted.modeField())
                .arg(serving == null ? "" : Long.toHexString(serving.id()));
        step(
                host.confirmLease().thenCompose(leading -> storage.redis().run(claim)),
                reply -> {
                    epoch = next;
                    claimedEncoding = bits.encoding().id();
                    acknowledged = 0;
                    sent = 0;
                    lastChange = new Stamp(next, 0);
                    replayedFrom = null;
                    checkDue = true;
                    if (!reply.text(1).isEmpty()) {
                        segmentsInRedis = Shape.parse(reply.text(1)).segments();
                    }
                    if (serving != null && !reply.text(2).isEmpty()) {
                        installed = new Installed(serving.id(), serving.shape(), bits.trust());
                    }
                },
                () -> activity = Activity.PAUSED);
    }

    /** Keys that arrive after a segment was copied stay pending, because no write runs until the install has ended. */
    private void stage(Generation generation, long trust, long upload, int segment) {
        String key = layout.staged(index, upload, segment);
        ScriptCall stage = new ScriptCall(Script.STAGE).key(key).arg(generation.bytes(index, segment));
        List<String> abandoned = segment == 0 ? List.copyOf(staged) : List.of();
        abandoned.forEach(stage::key);
        step(
                storage.redis().run(stage),
                reply -> {
                    staged.removeAll(abandoned);
                    staged.add(key);
                    if (segment + 1 < generation.shape().segments()) {
                        stage(generation, trust, upload, segment + 1);
                    } else {
                        install(generation, trust, upload);
                    }
                },
                () -> {
                    // The bits in Redis are untouched, and go on serving.
                    uploadFailed = true;
                    host.endUpload();
                });
    }

    private void install(Generation generation, long trust, long upload) {
        int segments = generation.shape().segments();
        segmentsInRedis = Math.max(segmentsInRedis, segments);
        ScriptCall install = inOrder(Script.INSTALL);
        // The same generation may have been there before, and what write.lua has hidden must stay hidden.
        String suffix = mayHideMarkers ? "." + Long.toHexString(epoch) + "." + sent : "";
        install.arg(generation.shape().text())
                .arg(Long.toHexString(generation.id()) + suffix)
                .arg(segments);
        for (int segment = 0; segment < segments; segment++) {
            install.key(layout.staged(index, upload, segment));
        }
        addSegments(install, segmentsInRedis);
        host.endUpload();
        step(
                storage.redis().run(install),
                reply -> {
                    acknowledged = sent;
                    staged.clear();
                    segmentsInRedis = segments;
                    installed = new Installed(generation.id(), generation.shape(), trust);
                    // That write marks the bits as complete. Readers learn of the switch from the gap in the counter.
                    pending.requireWrite();
                },
                () -> {
                    // Redis may hold either shape now.
                    installed = null;
                    uploadFailed = true;
                });
    }

    /**
     * After a failure the same changes are sent again. Setting a bit or evicting a row twice does no harm.
     *
     * @param bulk the installed generation, if its segments are to be sent in place of single bits
     */
    private void write(PendingChanges.Batch batch, @Nullable Generation bulk) {
        Wanted wanted = host.wanted();
        Shape shape = installed == null ? null : installed.shape();
        VisibilityTracker visibility = host.visibility();
        boolean isChange = batch.clears() || batch.size() > 0;
        // No write may put a listed time back, such as the one that the claim gave all keys.
        long changedAt = isChange ? Math.max(lastListedAt, pending.dateOr(visibility::recordChange)) : 0;
        lastListedAt = Math.max(lastListedAt, changedAt);
        Kind kind = kindOf(batch);
        Scan found = kind == Kind.RESUMES ? usableScan() : null;
        boolean leavesDeferred = kind == Kind.DEFERS
                || (!batch.clears() && pending.deferredKeys() > PendingChanges.count(batch.deferred()));
        Checkpoints checkpoint = batch.through() == pending.taken() && !leavesDeferred ? wanted.checkpoint() : null;
        ScriptCall write = inOrder(Script.WRITE)
                .key(layout.unsettled(index))
                .arg(batch.clears())
                .arg(checkpointField(wanted, checkpoint))
                .arg(changedAt)
                .arg(storage.isOfTables() ? 0 : visibility.listedFrom())
                .arg(shape == null ? 0 : shape.segments())
                .arg(shape == null ? 0 : shape.hashes())
                .arg(wanted.modeField())
                .arg(bulk != null)
                .arg(buildIfCompleteAt(checkpoint))
                .arg(visibility.visible())
                .arg(Ascii.toLowerCase(kind.name()))
                .arg(leavesDeferred)
                .arg(found == null ? "" : found.rows().serverOf(index));
        addSegments(write, shape == null ? 0 : shape.segments());
        Step written = stepOf(batch, kind, shape, storage.isOfTables() ? changedAt : 0);
        for (int segment = 0; bulk != null && segment < bulk.shape().segments(); segment++) {
            write.arg(bulk.bytes(index, segment));
        }
        if (shape != null && bulk == null) {
            written.added().forEach(key -> write.arg(shape.segment(key)).bits(shape, key));
        }
        if (kind == Kind.RESTS) {
            write.key(layout.rested(index));
        } else if (found != null) {
            // A Cluster refuses a missing key while the slot migrates, when the scan may have missed some rows.
            write.key(layout.unusedRow(index));
            PendingChanges.keys(batch.deferred(), found.rows()::mayHave).forEach(key -> write.key(layout.row(key)));
        } else if (kind != Kind.DEFERS) {
            Iterables.concat(written.added(), written.evicted()).forEach(key -> write.key(layout.row(key)));
        }
        checkDue = false;
        recentKeys += batch.size();
        mayHideMarkers |= leavesDeferred;
        // Until the reply, Redis may hold either mode.
        writtenMode = writtenMode == wanted.mode() ? writtenMode : null;
        CompletableFuture<Reply> sending = storage.redis().run(write);
        step(
                bulk != null || kind == Kind.RESUMES
                        ? sending.whenComplete((reply, error) -> host.endUpload())
                        : sending,
                reply -> {
                    if (reply.outcome().equals("elsewhere")) {
                        scan = null;
                        return;
                    }
                    acknowledged = sent;
                    lastChange = isChange || kind == Kind.RESUMES ? written.stamp() : lastChange;
                    mayHideMarkers = leavesDeferred;
                    restsWith = kind == Kind.RESTS ? wanted : null;
                    host.written(written, claimedEncoding);
                    writtenMode = wanted.mode();
                    pending.markWritten(batch, kind == Kind.DEFERS);
                    scan = usableScan();
                },
                () -> activity = Activity.PAUSED);
    }

    private Kind kindOf(PendingChanges.Batch batch) {
        if (storage.isOfTables()) {
            return Kind.EVICTS;
        }
        if (!batch.deferred().isEmpty()) {
            return Kind.RESUMES;
        }
        // A table that is changed in chunks has smaller batches, but keeps Redis just as busy.
        if (recentKeys + batch.size() > mostAtOnce && batch.size() > mostAtOnce / SMALL_BATCH_DIVISOR) {
            return Kind.DEFERS;
        }
        boolean isQuiet = batch.size() == 0 && pending.deferredKeys() == 0;
        return isQuiet && host.visibility().listedFrom() > lastListedAt ? Kind.RESTS : Kind.EVICTS;
    }

    /** Readers hear of a deferred eviction when it is made, or they would only fetch the old value again. */
    private Step stepOf(PendingChanges.Batch batch, Kind kind, @Nullable Shape shape, long changedAt) {
        // A gap in the counter makes readers fetch the bits, which is cheaper than hearing of so many keys.
        boolean isGap = shape != null && PendingChanges.count(batch.added()) > MAX_LISTED;
        // Likewise they drop their near values, and read them from Redis again.
        boolean dropsNear = PendingChanges.count(batch.deferred()) > MAX_LISTED;
        List<KeyHash> evicted = new ArrayList<>(dropsNear ? List.of() : PendingChanges.keys(batch.deferred()));
        if (kind != Kind.DEFERS) {
            evicted.addAll(PendingChanges.keys(batch.changed()));
            evicted.addAll(shape == null ? PendingChanges.keys(batch.added()) : List.of());
        }
        return new Step(
                index,
                isGap ? sent : acknowledged,
                new Stamp(epoch, sent),
                shape,
                batch.clears() || dropsNear,
                shape == null || isGap ? List.of() : PendingChanges.keys(batch.added()),
                evicted,
                changedAt);
    }

    /** An empty text keeps the stored checkpoint. A dash removes it, so that the next leader clears the entries. */
    private String checkpointField(Wanted wanted, @Nullable Checkpoints written) {
        if (written != null) {
            return storage.text(written);
        }
        return wanted.checkpoint() == null && state() != State.TRUSTED ? "-" : "";
    }

    /** Tells the next leader whether it can take the bits over, as {@code write.lua} describes. */
    private String buildIfCompleteAt(@Nullable Checkpoints checkpoint) {
        if (state() != State.TRUSTED) {
            return "";
        }
        Generation serving = host.bits().serving();
        return checkpoint != null && serving != null && holds(serving)
                ? serving.build().text()
                : "=";
    }

    private ScriptCall inOrder(Script script) {
        return new ScriptCall(script)
                .key(layout.state(index))
                .arg(Long.toHexString(epoch))
                .arg(acknowledged)
                .arg(++sent);
    }

    private void addSegments(ScriptCall call, int segments) {
        for (int segment = 0; segment < segments; segment++) {
            call.key(layout.segment(index, segment));
        }
    }

    private void step(CompletableFuture<Reply> sending, Consumer<Reply> onDone, Runnable onFailure) {
        activity = Activity.AWAITING_REPLY;
        restsWith = null;
        sending.whenComplete((reply, error) -> host.afterStep(this, () -> {
            activity = Activity.IDLE;
            isRetrying = false;
            if (error != null) {
                failure = String.valueOf(Throwables.getRootCause(error).getMessage());
                onFailure.run();
            } else if (reply.outcome().equals("moved")) {
                if (state() != State.UNCLAIMED) {
                    host.countRepair();
                }
                startOver(reply.text(1));
            } else {
                failure = uploadFailed ? failure : null;
                onDone.accept(reply);
            }
        }));
    }

    private void startOver(String stamp) {
        stampSeen = stamp;
        epoch = 0;
        installed = null;
    }
}
