package io.bloomgate.sdk;

import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Reply;
import io.bloomgate.format.Script;
import io.bloomgate.format.ScriptCall;
import io.bloomgate.format.Shape;
import io.bloomgate.format.Stamp;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/** One cache's entries in Redis, read together with its filter's bits. */
final class Entries {
    private final ReadContext context;
    private final CacheSettings settings;
    private final @Nullable Layout filter;
    // Partitions switch to a new shape one by one. One that has not been read yet is taken to be like the last.
    private final AtomicReferenceArray<@Nullable Shape> shapes = new AtomicReferenceArray<>(Layout.PARTITIONS);
    private volatile @Nullable Shape lastLearned;

    Entries(ReadContext context, CacheSettings settings) {
        this.context = context;
        this.settings = settings;
        this.filter = settings.filter();
    }

    Slot slot(byte[] key) {
        KeyHash hash = KeyHash.of(key);
        String row = filter == null ? Layout.plainRow(settings.name(), hash) : filter.row(hash);
        return new Slot(hash, row, Slot.field(settings.name(), key));
    }

    /** One round trip, and a second when the filter's shape is new to this process. */
    CompletableFuture<Reading> read(Slot slot, String unreadableLabel) {
        int partition = slot.hash().partition();
        ScriptCall call = onSlotAndState(Script.READ, slot).arg(unreadableLabel);
        Shape known = shapes.get(partition);
        Shape shape = known == null ? lastLearned : known;
        if (filter != null && shape != null) {
            call.key(filter.segment(partition, shape.segment(slot.hash())))
                    .arg(shape.text())
                    .bits(shape, slot.hash());
        }
        return context.redis.run(call).thenCompose(reply -> {
            if (!reply.outcome().equals("reshaped")) {
                return CompletableFuture.completedFuture(reading(reply));
            }
            lastLearned = Shape.parse(reply.text(1));
            shapes.set(partition, Shape.parse(reply.text(1)));
            return read(slot, unreadableLabel);
        });
    }

    private static Reading reading(Reply reply) {
        return switch (reply.outcome()) {
            case "value" -> new Reading.Hit(value(reply));
            case "marker", "denied" ->
                new Reading.Negative(
                        Stamp.parse(reply.text(1), reply.text(2)),
                        reply.outcome().equals("denied"));
            default -> new Reading.Open();
        };
    }

    static Value value(Reply reply) {
        return new Value(reply.bytes(2), reply.text(1));
    }

    CompletableFuture<Reply> acquire(
            Slot slot, String token, Duration lease, String unreadableLabel, boolean passOverMarker) {
        ScriptCall call = onSlotAndState(Script.ACQUIRE, slot);
        if (filter != null) {
            call.key(filter.unsettled(slot.hash().partition()));
        }
        return context.redis.run(call.arg(unreadableLabel)
                .arg(passOverMarker)
                .arg(token)
                .arg(lease.toMillis())
                .arg(slot.hash().hex()));
    }

    CompletableFuture<Reply> renew(Slot slot, String token, Duration lease) {
        return context.redis.run(onSlot(Script.RENEW, slot).arg(token).arg(lease.toMillis()));
    }

    CompletableFuture<Reply> storeValue(Slot slot, String token, byte[] value) {
        int percentOfSettleWindow = 50 + context.jitter.nextInt(51);
        return context.redis.run(store(slot, token, "value", settings.ttl())
                .arg(percentOfSettleWindow)
                .arg(value));
    }

    CompletableFuture<Reply> storeMarker(Slot slot, String token) {
        return context.redis.run(store(slot, token, "marker", settings.notFoundTtl()));
    }

    CompletableFuture<Reply> release(Slot slot, String token) {
        return context.redis.run(store(slot, token, "nothing", Duration.ZERO));
    }

    CompletableFuture<Reply> invalidate(Slot slot) {
        return context.redis.run(onSlot(Script.INVALIDATE, slot));
    }

    private ScriptCall store(Slot slot, String token, String kind, Duration ttl) {
        long jittered = Math.round(ttl.toMillis() * (0.9 + 0.2 * context.jitter.nextDouble()));
        return onSlotAndState(Script.STORE, slot).arg(token).arg(kind).arg(jittered);
    }

    private static ScriptCall onSlot(Script script, Slot slot) {
        return new ScriptCall(script).key(slot.row()).arg(slot.fieldBytes());
    }

    private ScriptCall onSlotAndState(Script script, Slot slot) {
        ScriptCall call = onSlot(script, slot);
        return filter == null ? call : call.key(filter.state(slot.hash().partition()));
    }
}
