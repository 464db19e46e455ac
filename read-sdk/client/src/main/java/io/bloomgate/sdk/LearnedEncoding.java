package io.bloomgate.sdk;

import io.bloomgate.format.KeyEncoding;
import io.bloomgate.format.KeyForm;
import io.bloomgate.format.Layout;
import io.bloomgate.format.RedisPort;
import io.bloomgate.format.Script;
import io.bloomgate.format.ScriptCall;
import io.bloomgate.format.Weights;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;

/** A cache's idea of its filter's key encoding. Every script checks it, and names the right one when it is wrong. */
final class LearnedEncoding {
    private final RedisPort redis;
    private final CacheSettings settings;
    private volatile KeyEncoding current;
    private String learningId = "";
    private CompletableFuture<Void> learning = CompletableFuture.completedFuture(null);

    LearnedEncoding(RedisPort redis, CacheSettings settings) {
        this.redis = redis;
        this.settings = settings;
        this.current = settings.keyForm() == KeyForm.INTEGER ? KeyEncoding.INTEGER : KeyEncoding.EXACT;
    }

    KeyEncoding current() {
        return current;
    }

    /** All calls that were told the same id share one fetch of its weights. */
    synchronized CompletableFuture<Void> learn(String id) {
        if (!id.equals(learningId) || learning.isCompletedExceptionally()) {
            learningId = id;
            learning = complete(KeyEncoding.named(id)).thenAccept(learned -> adopt(id, learned));
        }
        return learning;
    }

    private synchronized void adopt(String id, KeyEncoding learned) {
        if (id.equals(learningId)) {
            current = learned;
        }
    }

    private CompletableFuture<KeyEncoding> complete(KeyEncoding named) {
        if (!named.accepts(settings.keyForm())) {
            return CompletableFuture.failedFuture(new KeyTypeException(settings, named));
        }
        Layout filter = Objects.requireNonNull(settings.filter());
        return named.neededWeights()
                .map(digest -> redis.run(new ScriptCall(Script.FETCH)
                                .key(filter.weights())
                                .arg(digest))
                        .thenApply(reply -> named.with(new Weights(reply.bytes(1)))))
                .orElseGet(() -> CompletableFuture.completedFuture(named));
    }
}
