package io.bloomgate.sdk;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.format.Layout;
import io.bloomgate.format.ReaderPort;
import io.bloomgate.format.Script;
import io.bloomgate.format.ScriptCall;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;

/**
 * Lets processes tell each other that they have written to the database, through one key in Redis. The writer does not
 * wait for the daemon. Each reader that sees the key change waits for one fence instead.
 */
final class Announcements {
    private static final byte[] LAST = "last".getBytes(UTF_8);
    private static final Duration KEPT = Duration.ofDays(1);

    private final ReaderPort redis;
    private final String key;
    private final KnownWrites knownWrites;
    private final LongSupplier ids;

    @GuardedBy("this")
    private String lastSeen = "";

    Announcements(ReaderPort redis, String keyPrefix, KnownWrites knownWrites, LongSupplier ids) {
        this.redis = redis;
        this.key = Layout.writes(keyPrefix);
        this.knownWrites = knownWrites;
        this.ids = ids;
    }

    CompletableFuture<?> announce() {
        knownWrites.markAnnounced();
        return redis.run(
                new ScriptCall(Script.ANNOUNCE).key(key).arg(ids.getAsLong()).arg(KEPT.toMillis()));
    }

    CompletableFuture<?> check() {
        return redis.fields(key, LAST, LAST).whenComplete((reply, failure) -> {
            if (failure == null) {
                see(reply.text(0));
            } else {
                knownWrites.markAnnounced();
            }
        });
    }

    private synchronized void see(String last) {
        if (!last.equals(lastSeen)) {
            knownWrites.markAnnounced();
            lastSeen = last;
        }
    }
}
