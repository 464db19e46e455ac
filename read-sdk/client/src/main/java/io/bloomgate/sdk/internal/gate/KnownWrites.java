package io.bloomgate.sdk.internal.gate;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.bloomgate.format.Layout;
import io.bloomgate.format.ReaderPort;
import io.bloomgate.format.Script;
import io.bloomgate.format.ScriptCall;
import io.bloomgate.sdk.internal.runtime.Timers;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * When this process last learned of a write that its reads must show. It learns of its own writes from
 * {@code Bloomgate.sync}, and of other processes' writes from one key in Redis, which each writer changes. The writer
 * does not wait for the daemon. Each reader that sees the key change waits for one fence instead.
 */
public final class KnownWrites {
    private static final byte[] FIELD = "last".getBytes(UTF_8);
    private static final Duration KEY_TTL = Duration.ofDays(1);

    private final ReaderPort redis;
    private final Timers timers;
    private final String key;
    private final LongSupplier ids;

    // These are written under the lock, so that an earlier time cannot overwrite a later one.
    private volatile @Nullable Long syncedAt;
    private volatile @Nullable Long syncedOrAnnouncedAt;
    private String lastAnnouncement = "";

    public KnownWrites(ReaderPort redis, Timers timers, String keyPrefix, LongSupplier ids) {
        this.redis = redis;
        this.timers = timers;
        this.key = Layout.writes(keyPrefix);
        this.ids = ids;
    }

    public synchronized void noteSync() {
        noteAnnouncement();
        syncedAt = syncedOrAnnouncedAt;
    }

    public CompletableFuture<?> announce() {
        noteAnnouncement();
        return redis.run(
                new ScriptCall(Script.ANNOUNCE).key(key).arg(ids.getAsLong()).arg(KEY_TTL.toMillis()));
    }

    /** Looks for another process's announcement. If Redis fails, it assumes that there was one. */
    public CompletableFuture<?> checkForAnnouncement() {
        return redis.fields(key, FIELD, FIELD).whenComplete((reply, failure) -> {
            synchronized (this) {
                if (failure != null || !reply.text(0).equals(lastAnnouncement)) {
                    noteAnnouncement();
                    lastAnnouncement = failure == null ? reply.text(0) : lastAnnouncement;
                }
            }
        });
    }

    private synchronized void noteAnnouncement() {
        syncedOrAnnouncedAt = timers.nanos();
    }

    /** The freshness of a call that begins {@code now}, accepts data up to that age, and must show the known writes. */
    Freshness freshness(long now, long maxAgeNanos, boolean includeAnnounced) {
        Long last = includeAnnounced ? syncedOrAnnouncedAt : syncedAt;
        return new Freshness(now - maxAgeNanos, last != null, last == null ? now : last);
    }
}
