package io.bloomgate.sdk.internal.store;

import static java.util.Objects.requireNonNull;

import io.bloomgate.format.Layout;
import io.bloomgate.format.Message;
import io.bloomgate.format.Script;
import io.bloomgate.format.ScriptCall;
import io.bloomgate.sdk.internal.feed.Feed;
import io.bloomgate.sdk.internal.model.CacheSettings;
import io.bloomgate.sdk.internal.redis.Backend;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Drops all of one cache's entries and leases. On a filter it changes their version; with none it deletes them. */
public record CacheClearer(
        Backend redis, CacheSettings settings, @Nullable Feed feed, LongSupplier ids) {

    /** Records the time of an invalidation in a cache with no filter, so that older transactions store nothing. */
    static ScriptCall note(CacheSettings settings, int partition) {
        return new ScriptCall(Script.OUTDATE)
                .key(Layout.plainState(settings.keyPrefix(), settings.name(), partition))
                .arg(Layout.CHANGES_REMEMBERED.multipliedBy(6).toMillis());
    }

    public CompletableFuture<?> run() {
        Layout filter = settings.filter();
        if (filter == null) {
            return inPartitions(0, partition -> note(settings, partition))
                    .thenCompose(noted ->
                            redis.deleteMatching(Layout.plainRowsPattern(settings.keyPrefix(), settings.name())));
        }
        // Partition 0 comes last and tells the near caches, which could otherwise refill from one not yet cleared.
        Message forget = new Message.Forget();
        return inPartitions(1, partition -> newEra(filter, partition))
                .thenCompose(
                        others -> redis.run(newEra(filter, 0).arg(filter.feed()).arg(forget.encode())))
                .thenCompose(done -> redis.repeatInOrder(filter.feed(), forget))
                .whenComplete((reply, failure) -> requireNonNull(feed).onMessage(forget));
    }

    private ScriptCall newEra(Layout filter, int partition) {
        return new ScriptCall(Script.OUTDATE)
                .key(filter.state(partition))
                .key(filter.unusedRow(partition))
                .arg(settings.name())
                .arg(Long.toHexString(ids.getAsLong()));
    }

    private CompletableFuture<?> inPartitions(int first, IntFunction<ScriptCall> call) {
        return CompletableFuture.allOf(IntStream.range(first, Layout.PARTITIONS)
                .mapToObj(call)
                .map(redis::run)
                .toArray(CompletableFuture<?>[]::new));
    }
}
