package io.bloomgate.daemon.operate;

import com.google.common.base.Stopwatch;
import com.google.common.util.concurrent.Uninterruptibles;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.config.RootCause;
import io.bloomgate.daemon.lead.Leases;
import io.bloomgate.daemon.publish.Publisher;
import io.bloomgate.daemon.redis.RedisLink;
import io.bloomgate.daemon.redis.RedisShard;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Script;
import io.bloomgate.format.ScriptCall;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;

/** Removes a filter's keys from Redis, a page of {@code SCAN} at a time, so that no command runs for long. */
public final class Purge {
    private static final int KEYS_PER_PAGE = 1000;
    /** Outlasts the lease of a daemon that was killed a moment ago. */
    private static final Duration LEASE_WAIT = Leases.LENGTH.plusSeconds(1);

    private static final Duration LEASE_POLL = Duration.ofMillis(200);

    /** {@code scope}: "entries", or "all" where no daemon kept the filter. */
    public record Result(String filter, String scope, long keysRemoved) {}

    private final RedisLink redis;
    private final Layout layout;
    private final AtomicLong removed = new AtomicLong();

    public Purge(RedisLink redis, Layout layout) {
        this.redis = redis;
        this.layout = layout;
    }

    public long removed() {
        return removed.get();
    }

    /** Removes the cached entries, and leaves the bits. They stop being served first, in near caches too. */
    public Result entries(Publisher publisher) {
        publisher.clearEntries();
        publisher.acknowledged().join();
        sweep(layout.rowsPattern(), () -> {});
        return new Result(layout.filter(), "entries", removed.get());
    }

    /** Removes all of the filter's keys. Refuses, or stops, if any daemon leads the filter. */
    public Result everything() {
        sweep(layout.keysPattern(), this::awaitNoLeader);
        return new Result(layout.filter(), "all", removed.get());
    }

    private void awaitNoLeader() {
        Stopwatch waited = Stopwatch.createStarted();
        while (redis.run(new ScriptCall(Script.HOLDER).key(layout.leader()))
                .join()
                .outcome()
                .equals("held")) {
            if (waited.elapsed().compareTo(LEASE_WAIT) > 0) {
                throw new Refusal("Another daemon keeps the filter '" + layout.filter() + "'. To drop its cached"
                        + " entries, run purge with that daemon's configuration. To retire it, take it out of that"
                        + " configuration and restart the daemon first.");
            }
            Uninterruptibles.sleepUninterruptibly(LEASE_POLL);
        }
    }

    private void sweep(String pattern, Runnable beforeEachPage) {
        try {
            for (RedisShard shard : redis.shards().join()) {
                String cursor = "0";
                do {
                    beforeEachPage.run();
                    RedisShard.Page page =
                            shard.scan(cursor, pattern, KEYS_PER_PAGE).join();
                    remove(shard, page.keys());
                    cursor = page.cursor();
                } while (!cursor.equals("0"));
            }
        } catch (CompletionException e) {
            throw new Refusal("Redis failed after " + removed + " keys were removed (" + RootCause.of(e)
                    + "). Put that right, and purge again.");
        }
    }

    /** A Cluster takes several keys in one command only if they share a hash tag. */
    private void remove(RedisShard shard, List<String> keys) {
        List<CompletableFuture<Long>> sent = keys.stream()
                .collect(Collectors.groupingBy(key -> key.substring(0, key.indexOf('}') + 1)))
                .values()
                .stream()
                .map(shard::unlink)
                .toList();
        sent.forEach(count -> removed.addAndGet(count.join()));
    }
}
