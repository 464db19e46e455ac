package io.bloomgate.sdk.internal.store;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.bloomgate.format.KeyEncoding;
import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Message;
import io.bloomgate.format.Mode;
import io.bloomgate.format.ReaderPort;
import io.bloomgate.format.Reply;
import io.bloomgate.format.Script;
import io.bloomgate.format.ScriptCall;
import io.bloomgate.format.Shape;
import io.bloomgate.format.Stamp;
import io.bloomgate.sdk.internal.feed.Feed;
import io.bloomgate.sdk.internal.model.CacheSettings;
import io.bloomgate.sdk.internal.model.Key;
import io.bloomgate.sdk.internal.model.KeyState;
import io.bloomgate.sdk.internal.model.Slot;
import io.bloomgate.sdk.internal.model.Value;
import io.bloomgate.sdk.internal.model.ValueLabel;
import io.bloomgate.sdk.internal.runtime.Timers;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads, puts and invalidates one cache's entries in Redis. A read tests the filter's bits in the same script. */
public final class EntryStore {
    /** How often a call may switch its key encoding. While a column changes, partitions may name different ones. */
    public static final int MAX_REKEYS = 3;

    static final int MAX_VALUE_BYTES = 16 << 20;

    private static final Logger LOG = LoggerFactory.getLogger(EntryStore.class);

    /** How long Redis may lack the filter before a warning. A daemon repairs a flush sooner than this. */
    private static final Duration NO_DAEMON_WARNING_DELAY = Duration.ofSeconds(10);

    private final AtomicBoolean suspectsNoDaemon = new AtomicBoolean();
    private final ReaderPort redis;
    private final Timers timers;

    private final @Nullable Feed feed;
    private final EncodingTracker encoding;
    private final CacheSettings settings;
    private final String firstForm;
    private final @Nullable Layout filter;
    // Partitions switch to a new shape one by one. One that has not been read yet is assumed to have the last seen.
    private final AtomicReferenceArray<@Nullable Shape> shapes = new AtomicReferenceArray<>(Layout.PARTITIONS);
    private volatile @Nullable Shape lastLearned;

    public EntryStore(ReaderPort redis, Timers timers, CacheSettings settings, @Nullable Feed feed) {
        this.redis = redis;
        this.timers = timers;

        this.feed = feed;
        this.settings = settings;
        this.firstForm = Slot.firstForm(settings);
        this.filter = settings.filter();
        this.encoding = new EncodingTracker(redis, settings);
    }

    /** Hashes the key with the key encoding as it is known now. */
    public Slot slot(Key key) {
        KeyEncoding known = encoding.current();
        KeyHash hash = known.hash(known.columnValue(settings.keyForms(), key.value()));
        return new Slot(settings.name(), firstForm, key, known.id(), hash);
    }

    String row(Slot slot) {
        return filter == null
                ? Layout.plainRow(settings.keyPrefix(), settings.name(), slot.hash())
                : filter.row(slot.hash());
    }

    /** The entry's name within its row: the cache's name and the key's exact spelling, so that no two keys share it. */
    byte[] field(Slot slot) {
        return (Slot.fieldPrefix(settings.name())
                        + slot.valueForm()
                        + slot.key().spelling())
                .getBytes(ISO_8859_1);
    }

    public byte[] columnValue(Key key) {
        return encoding.current().columnValue(settings.keyForms(), key.value());
    }

    /** Takes one round trip, and more if the filter's shape or key encoding is new to this process. */
    public CompletableFuture<KeyState> read(Slot slot, String skipLabel) {
        int partition = slot.hash().partition();
        ScriptCall call = onSlotAndState(Script.READ, slot).arg(slot.encoding()).arg(skipLabel);
        Shape known = shapes.get(partition);
        Shape shape = known == null ? lastLearned : known;
        if (filter != null && shape != null) {
            call.arg(shape.text());
            if (!skipLabel.equals(Value.UNLABELLED) || !mayExist(slot)) {
                call.key(filter.segment(partition, shape.segment(slot.hash()))).bits(shape, slot.hash());
            }
        }
        long askedAt = timers.nanos();
        return redis.run(call).thenCompose(reply -> switch (reply.outcome()) {
            case "rekeyed" -> encoding.learn(reply.text(1)).thenApply(learned -> new KeyState.Rekeyed());
            case "unkept" -> {
                warnIfNoDaemon();
                yield CompletableFuture.completedFuture(new KeyState.NoFilter());
            }
            case "reshaped" -> {
                Shape learned = Shape.parse(reply.text(1));
                lastLearned = learned;
                shapes.set(partition, learned);
                yield read(slot, skipLabel);
            }
            default -> CompletableFuture.completedFuture(state(reply, askedAt));
        });
    }

    /** True if Redis need not test the key's bits: there is no filter, or a copy that is kept up to date has them. */
    public boolean mayExist(Slot slot) {
        return feed == null || (feed.hasBits(slot) && feed.near(slot, timers.nanos()) != null);
    }

    private void warnIfNoDaemon() {
        if (filter == null || !suspectsNoDaemon.compareAndSet(false, true)) {
            return;
        }
        timers.after(NO_DAEMON_WARNING_DELAY, () -> {
            if (feed != null && feed.isLive()) {
                suspectsNoDaemon.set(false);
            } else {
                LOG.warn(
                        "No daemon keeps filter '{}' in this Redis, so absent keys are loaded and changes evict nothing."
                                + " Check the filter's name, the key prefix and Redis's database number.",
                        filter.filter());
            }
        });
    }

    private static KeyState state(Reply reply, long askedAt) {
        return switch (reply.outcome()) {
            case "value" -> hit(reply, askedAt);
            case "denied" -> new KeyState.Negative(stamp(reply, 1), null, Mode.inEffect(reply.text(3)));
            case "marker" ->
                new KeyState.Negative(
                        stamp(reply, 1),
                        entry(reply.text(4), new byte[0], reply.text(5), askedAt),
                        Mode.inEffect(reply.text(3)));
            case "maybe" -> new KeyState.Miss(moment(reply, 1));
            default -> new KeyState.NoFilter();
        };
    }

    private static KeyState.@Nullable PartitionState moment(Reply reply, int at) {
        return reply.parts().size() > at + 2
                ? new KeyState.PartitionState(stamp(reply, at), reply.text(at + 2), Long.parseLong(reply.text(at + 3)))
                : null;
    }

    private static Stamp stamp(Reply reply, int at) {
        return Stamp.parse(reply.text(at), reply.text(at + 1));
    }

    /** Parses the {@code value} reply of a script that was sent at {@code askedAt}. */
    public static KeyState.Hit hit(Reply reply, long askedAt) {
        Value value = entry(reply.text(1), reply.bytes(2), reply.text(3), askedAt);
        return new KeyState.Hit(value, stamp(reply, 4), true, moment(reply, 4));
    }

    private static Value entry(String text, byte[] bytes, String millisUntilDue, long askedAt) {
        ValueLabel label = new ValueLabel(text);
        return label.value(bytes, label.due() - Long.parseLong(millisUntilDue), askedAt);
    }

    /** Stores a value in a cache with no filter. If an existing value keeps it out, gives that one. */
    public CompletableFuture<Optional<Value>> put(Slot slot, Value value, boolean onlyIfAbsent) {
        checkState(filter == null, "Cache '%s' has a filter, so only its loader can fill it.", settings.name());
        int length = value.bytes().length;
        checkArgument(length <= MAX_VALUE_BYTES, "A value has at most %s bytes, not %s.", MAX_VALUE_BYTES, length);
        ScriptCall call = onSlot(Script.PUT, slot)
                .arg(value.life().toMillis())
                .arg(value.bytes())
                .arg(onlyIfAbsent);
        long askedAt = timers.nanos();
        // The two commands go out together. A load that comes between them has its lease revoked by the put.
        return noteInvalidation(slot)
                .thenCombine(
                        redis.run(call),
                        (noted, reply) -> reply.outcome().equals("value")
                                ? Optional.of(hit(reply, askedAt).value())
                                : Optional.empty());
    }

    /** A load in a transaction reads this record after taking its lease, so write it before revoking any lease. */
    private CompletableFuture<?> noteInvalidation(Slot slot) {
        return filter == null
                ? redis.run(CacheClearer.note(settings, slot.hash().partition()))
                : CompletableFuture.completedFuture(null);
    }

    public CompletableFuture<Reply> invalidate(Key key) {
        return noteInvalidation(slot(key))
                .thenCompose(noted -> invalidate(key, MAX_REKEYS))
                .whenComplete((reply, failure) -> {
                    if (feed != null) {
                        // Redis publishes the same message, but the caller's next get must not have to wait for it.
                        feed.onMessage(new Message.Invalidated(slot(key).hash()));
                    }
                });
    }

    private CompletableFuture<Reply> invalidate(Key key, int rekeysLeft) {
        Slot slot = slot(key);
        ScriptCall call = withState(new ScriptCall(Script.INVALIDATE).key(row(slot)), slot)
                .arg(Slot.fieldPrefix(settings.name()))
                .arg(slot.encoding());
        Message told = new Message.Invalidated(slot.hash());
        if (filter != null) {
            call.arg(filter.feed()).arg(told.encode());
        }
        return redis.run(call).thenCompose(reply -> {
            if (!reply.outcome().equals("rekeyed")) {
                return filter == null
                        ? CompletableFuture.completedFuture(reply)
                        : redis.repeatInOrder(filter.feed(), told).thenApply(done -> reply);
            }
            checkState(rekeysLeft > 0, "The filter's column is being changed.");
            return encoding.learn(reply.text(1)).thenCompose(learned -> invalidate(key, rekeysLeft - 1));
        });
    }

    ScriptCall onSlot(Script script, Slot slot) {
        return new ScriptCall(script).key(row(slot)).arg(field(slot));
    }

    ScriptCall onSlotAndState(Script script, Slot slot) {
        return withState(onSlot(script, slot), slot);
    }

    private ScriptCall withState(ScriptCall call, Slot slot) {
        return filter == null ? call : call.key(filter.state(slot.hash().partition()));
    }
}
