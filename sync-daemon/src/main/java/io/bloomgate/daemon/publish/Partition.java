package io.bloomgate.daemon.publish;

import com.google.common.base.Throwables;
import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Mode;
import io.bloomgate.format.Reply;
import io.bloomgate.format.Script;
import io.bloomgate.format.ScriptCall;
import io.bloomgate.format.Shape;
import io.bloomgate.format.Stamp;
import io.bloomgate.format.Step;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one partition in Redis a copy of the daemon's memory, with one step under way at a time: claim it, install a
 * generation, or write changes.
 *
 * <p>Each step names the stamp that it expects. If Redis has another, it was flushed, rolled back or taken by another
 * daemon, and the partition starts over from the claim. Everything here runs under the {@link Publisher}'s lock.
 */
final class Partition {
    /** With this many changes waiting, the stream waits for Redis; or, if Redis is failing, they are dropped. */
    static final int MAX_PENDING = 4096;

    /** Keeps a script that sets each bit by itself to a few milliseconds. */
    private static final int MAX_BATCH = 256;

    private static final int MAX_BULK_BATCH = 2048;

    /** Setting one bit costs Redis and its replicas about as much as taking this many bytes of a segment. */
    private static final int BYTES_PER_BIT = 200;

    private record Change(KeyHash key, boolean mayBeNew, long number) {}

    private final Publisher publisher;
    private final Layout layout;
    private final int index;

    private String stampSeen = "";
    private String keepEntriesAt = "";
    private String claimedEncoding = "";
    private long epoch;
    private long acknowledged;
    private long sent;
    private int segmentsInRedis;

    /** The shape of the bits that this epoch put in Redis; null while they are unknown or lack a key. */
    private @Nullable Shape shape;

    /** The keys of the latest upload, until it is installed. */
    private final List<String> staged = new ArrayList<>();

    private long installedId;
    private long installedTrust = -1;

    private final List<Change> pending = new ArrayList<>();
    private long changesTaken;
    private long changesDue;
    private long changesWritten;
    private long voidAt;

    private @Nullable Mode writtenMode;
    private boolean busy;
    private boolean awaitsUploadTurn;
    private boolean checkDue;
    private boolean uploadFailed;
    private @Nullable String failure;
    private boolean pausedByFailure;

    Partition(Publisher publisher, int index) {
        this.publisher = publisher;
        this.layout = publisher.layout;
        this.index = index;
    }

    int index() {
        return index;
    }

    /** The entries in Redis stay if the partition is still at this checkpoint when it is claimed. */
    void inherit(String stamp, String checkpoint) {
        stampSeen = stamp;
        keepEntriesAt = checkpoint;
    }

    void touch(KeyHash key, boolean mayBeNew) {
        if (pending.size() >= MAX_PENDING && !isBackedUp()) {
            // Memory still has the bits, and voiding every entry stands in for the evictions.
            pending.clear();
            shape = null;
            voidEntries();
        }
        pending.add(new Change(key, mayBeNew, ++changesTaken));
        if (changesTaken - changesDue >= MAX_BULK_BATCH) {
            flush();
        }
    }

    /** Changes are held until this, so that those of a large transaction travel together. */
    void flush() {
        if (changesDue < changesTaken) {
            changesDue = changesTaken;
            advance();
        }
    }

    void voidEntries() {
        voidAt = ++changesTaken;
        changesDue = changesTaken;
    }

    void check() {
        changesDue = changesTaken;
        checkDue = true;
        pausedByFailure = false;
        uploadFailed = false;
    }

    boolean isBusy() {
        return busy;
    }

    boolean isIn(Mode mode) {
        return writtenMode == mode;
    }

    boolean isBackedUp() {
        return (busy || awaitsUploadTurn) && pending.size() >= MAX_PENDING;
    }

    long changesTaken() {
        return changesTaken;
    }

    boolean hasWritten(long changes) {
        return changesWritten >= changes;
    }

    boolean isVouchedFor() {
        return shape != null && installedTrust == publisher.trust && !pausedByFailure;
    }

    boolean serves(Generation generation) {
        return shape != null && installedId == generation.id();
    }

    Stamp vouchedStamp() {
        return isVouchedFor() ? new Stamp(epoch, acknowledged) : Stamp.NONE;
    }

    @Nullable
    String failure() {
        return failure;
    }

    /** Takes the next step, unless one is under way. */
    void advance() {
        awaitsUploadTurn = false;
        if (busy || pausedByFailure || !publisher.isRunning()) {
            return;
        }
        if (epoch != 0 && !claimedEncoding.equals(publisher.encoding.id())) {
            // A fence that vouched for the old bits must not cover a key that is hashed the new way.
            startOver(Long.toHexString(epoch) + ":" + acknowledged);
        }
        Generation wanted = publisher.serving;
        if (epoch == 0) {
            claim();
        } else if (wanted != null && !serves(wanted) && !uploadFailed && publisher.tryBeginUpload()) {
            stage(wanted, publisher.trust, publisher.newId(), 0);
        } else if (wanted != null && serves(wanted) && isBulk(wanted.shape())) {
            awaitsUploadTurn = !publisher.tryBeginUpload();
            if (!awaitsUploadTurn) {
                write(wanted);
            }
        } else if (checkDue || changesWritten < changesDue) {
            write(null);
        }
    }

    /** Whether so many keys are new that the segments are cheaper to send whole. */
    private boolean isBulk(Shape installed) {
        if (changesDue - changesWritten <= MAX_BATCH) {
            return false;
        }
        long added =
                pending.stream().limit(MAX_BULK_BATCH).filter(Change::mayBeNew).count();
        return added * installed.hashes() * BYTES_PER_BIT >= installed.totalBytes() / Layout.PARTITIONS;
    }

    /** The lease is confirmed after the stamp was seen, so a deposed leader cannot claim what its successor wrote. */
    private void claim() {
        long next = publisher.newId();
        String encoding = publisher.encoding.id();
        ScriptCall claim = new ScriptCall(Script.CLAIM)
                .key(layout.state(index))
                .key(layout.unsettled(index))
                .arg(stampSeen)
                .arg(Long.toHexString(next))
                .arg(keepEntriesAt)
                .arg(publisher.settleWindowMillis)
                .arg(publisher.settleClock)
                .arg(encoding)
                .arg(publisher.mode.field());
        step(
                publisher.confirmLease.get().thenCompose(leading -> publisher.redis.run(claim)),
                reply -> {
                    epoch = next;
                    claimedEncoding = encoding;
                    acknowledged = 0;
                    sent = 0;
                    keepEntriesAt = "";
                    checkDue = true;
                    segmentsInRedis = reply.text(1).isEmpty()
                            ? segmentsInRedis
                            : Shape.parse(reply.text(1)).segments();
                },
                () -> pausedByFailure = true);
    }

    /** Keys that arrive after a segment was copied stay pending, because no write runs until the install has ended. */
    private void stage(Generation generation, long trust, long upload, int segment) {
        String key = layout.staged(index, upload, segment);
        ScriptCall stage = new ScriptCall(Script.STAGE).key(key).arg(generation.bytes(index, segment));
        List<String> abandoned = segment == 0 ? List.copyOf(staged) : List.of();
        abandoned.forEach(stage::key);
        step(
                publisher.redis.run(stage),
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
                    publisher.endUpload();
                });
    }

    private void install(Generation generation, long trust, long upload) {
        int segments = generation.shape().segments();
        segmentsInRedis = Math.max(segmentsInRedis, segments);
        ScriptCall install = inOrder(Script.INSTALL)
                .arg(generation.shape().text())
                .arg(Long.toHexString(generation.id()))
                .arg(segments);
        for (int segment = 0; segment < segments; segment++) {
            install.key(layout.staged(index, upload, segment));
        }
        addSegments(install, segmentsInRedis);
        publisher.endUpload();
        step(
                publisher.redis.run(install),
                reply -> {
                    acknowledged = sent;
                    staged.clear();
                    shape = generation.shape();
                    segmentsInRedis = segments;
                    installedId = generation.id();
                    installedTrust = trust;
                    // Readers learn of the switch from the gap before the next write.
                    checkDue = true;
                },
                () -> {
                    // Redis may hold either shape now.
                    shape = null;
                    uploadFailed = true;
                });
    }

    /**
     * After a failure the same changes are sent again. Setting a bit or evicting a row twice does no harm.
     *
     * @param whole the installed generation, whose segments are sent in place of single bits; it has all that Redis
     *     needs
     */
    private void write(@Nullable Generation whole) {
        int count = Math.min(pending.size(), whole == null ? MAX_BATCH : MAX_BULK_BATCH);
        boolean takesAll = count == pending.size();
        long through = takesAll ? changesTaken : pending.get(count).number() - 1;
        boolean voids = voidAt != 0;
        long voidSent = voidAt;
        ScriptCall write = inOrder(Script.WRITE)
                .key(layout.unsettled(index))
                .arg(voids)
                .arg(takesAll ? publisher.checkpoint : "")
                .arg(publisher.settleClock)
                .arg(publisher.settleClock - publisher.settleWindowMillis)
                .arg(shape == null ? 0 : shape.segments())
                .arg(shape == null ? 0 : shape.hashes())
                .arg(publisher.mode.field())
                .arg(whole != null);
        addSegments(write, shape == null ? 0 : shape.segments());
        for (int segment = 0; whole != null && segment < whole.shape().segments(); segment++) {
            write.arg(whole.bytes(index, segment));
        }
        List<KeyHash> added = new ArrayList<>();
        List<KeyHash> evicted = new ArrayList<>();
        for (Change change : pending.subList(0, count)) {
            write.key(layout.row(change.key())).arg(change.key().hex());
            if (shape != null && change.mayBeNew() && whole == null) {
                write.arg(shape.segment(change.key())).bits(shape, change.key());
            } else {
                write.arg("");
            }
            (shape != null && change.mayBeNew() ? added : evicted).add(change.key());
        }
        checkDue = false;
        Step written = new Step(index, acknowledged, new Stamp(epoch, sent), shape, voids, added, evicted);
        Mode mode = publisher.mode.current();
        // Until the reply, Redis may hold either mode.
        writtenMode = writtenMode == mode ? mode : null;
        CompletableFuture<Reply> sending = publisher.redis.run(write);
        step(
                whole == null ? sending : sending.whenComplete((reply, error) -> publisher.endUpload()),
                reply -> {
                    acknowledged = sent;
                    publisher.feed.add(written, claimedEncoding, publisher.mode.current());
                    writtenMode = mode;
                    pending.subList(0, count).clear();
                    changesWritten = through;
                    voidAt = voidAt == voidSent ? 0 : voidAt;
                },
                () -> pausedByFailure = true);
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
        busy = true;
        sending.whenComplete((reply, error) -> publisher.afterStep(this, () -> {
            busy = false;
            if (error != null) {
                failure = String.valueOf(Throwables.getRootCause(error).getMessage());
                onFailure.run();
            } else if (reply.outcome().equals("moved")) {
                if (epoch != 0) {
                    publisher.countRepair();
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
        shape = null;
    }
}
