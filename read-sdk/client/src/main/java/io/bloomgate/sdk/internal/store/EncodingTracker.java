package io.bloomgate.sdk.internal.store;

import com.google.common.collect.Lists;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.format.KeyEncoding;
import io.bloomgate.format.KeyForm;
import io.bloomgate.format.Layout;
import io.bloomgate.format.RedisPort;
import io.bloomgate.format.Script;
import io.bloomgate.format.ScriptCall;
import io.bloomgate.format.Weights;
import io.bloomgate.sdk.KeyTypeException;
import io.bloomgate.sdk.internal.model.CacheSettings;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Tracks the key encoding of a cache's filter. Each script checks it, and replies with the right one if it differs. */
final class EncodingTracker {
    private final RedisPort redis;
    private final CacheSettings settings;
    private volatile KeyEncoding current;

    @GuardedBy("this")
    private String learningId = "";

    @GuardedBy("this")
    private CompletableFuture<Void> learning = CompletableFuture.completedFuture(null);

    EncodingTracker(RedisPort redis, CacheSettings settings) {
        this.redis = redis;
        this.settings = settings;
        this.current = settings.keyForms().equals(List.of(KeyForm.INTEGER)) ? KeyEncoding.INTEGER : KeyEncoding.EXACT;
    }

    KeyEncoding current() {
        return current;
    }

    /** Switches to this encoding. All calls that were told the same id share one fetch of its collation weights. */
    CompletableFuture<Void> learn(String id) {
        CompletableFuture<KeyEncoding> named = new CompletableFuture<>();
        KeyEncoding parsed = KeyEncoding.named(id);
        CompletableFuture<Void> shared;
        synchronized (this) {
            if (id.equals(learningId) && !learning.isCompletedExceptionally()) {
                return learning;
            }
            learningId = id;
            learning = named.thenCompose(this::withWeights).thenAccept(learned -> adopt(id, learned));
            shared = learning;
        }
        // The fetch starts outside the lock, since it can complete on this thread.
        named.complete(parsed);
        return shared;
    }

    private synchronized void adopt(String id, KeyEncoding learned) {
        if (id.equals(learningId)) {
            current = learned;
        }
    }

    private CompletableFuture<KeyEncoding> withWeights(KeyEncoding named) {
        if (!named.accepts(settings.keyForms())) {
            return CompletableFuture.failedFuture(mismatch(named.columns()));
        }
        Layout filter = Objects.requireNonNull(settings.filter());
        List<String> digests = named.neededWeights();
        List<CompletableFuture<Weights>> fetches = IntStream.range(0, digests.size())
                .mapToObj(nth -> redis.run(new ScriptCall(Script.FETCH)
                                .key(filter.weights(nth))
                                .arg(digests.get(nth)))
                        .thenApply(reply -> new Weights(reply.bytes(1))))
                .toList();
        return CompletableFuture.allOf(fetches.toArray(CompletableFuture<?>[]::new))
                .thenApply(all -> named.with(Lists.transform(fetches, CompletableFuture::join)));
    }

    private KeyTypeException mismatch(List<KeyEncoding> columns) {
        String kinds = columns.stream().map(KeyEncoding::kind).collect(Collectors.joining(", "));
        return new KeyTypeException(
                "The keys of cache '" + settings.name() + "' do not fit its filter's " + kinds
                        + (columns.size() == 1 ? " column. " : " columns. ") + advice(columns),
                columns.size());
    }

    private static String advice(List<KeyEncoding> columns) {
        List<String> types = Lists.transform(columns, EncodingTracker::javaTypes);
        if (types.contains("")) {
            return "This SDK is older than the daemon: upgrade it.";
        }
        return types.size() == 1
                ? "Use " + types.get(0) + " keys, or a keyMapper that returns the column's value."
                : "Use a record with " + types.size() + " components, in this order: " + String.join("; ", types) + ".";
    }

    private static String javaTypes(KeyEncoding column) {
        return switch (column.kind()) {
            case "integer" -> "Long, Integer or BigInteger";
            case "text" -> "String";
            case "varbinary", "binary" -> "byte[]";
            case "binary16", "uuid" -> "UUID or byte[]";
            case "date" -> "LocalDate";
            case "datetime" -> "LocalDateTime";
            case "year" -> "Year or Integer";
            default -> "";
        };
    }
}
