package io.bloomgate.sdk.internal.tables;

import io.bloomgate.format.RedisPort;
import io.bloomgate.format.Report;
import io.bloomgate.sdk.internal.feed.Feed;
import io.bloomgate.sdk.internal.runtime.Timers;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * What all caches of a process share to follow tables. It does nothing until the process has a cache and a watched data
 * source, or meets an entry that follows tables.
 */
public final class TableFeed {
    private final Feed feed;
    private final Timers timers;
    private final Runnable subscribe;
    private final TableChanges changes;
    private final Readings readings;
    private final AtomicBoolean isSubscribed = new AtomicBoolean();

    /** By filter and cache name. */
    private final Map<List<String>, CacheTables> caches = new ConcurrentHashMap<>();

    private volatile boolean watchesLoads;

    public TableFeed(RedisPort redis, Timers timers, Feed feed, Runnable subscribe) {
        this.feed = feed;
        this.timers = timers;
        this.subscribe = subscribe;
        this.changes = new TableChanges(redis, timers, feed);
        this.readings = new Readings(feed, timers, changes);
    }

    public Feed feed() {
        return feed;
    }

    public TableChanges changes() {
        return changes;
    }

    Readings readings() {
        return readings;
    }

    /** From now on, entries follow what their loads read. */
    public void watchLoads() {
        watchesLoads = true;
        if (!caches.isEmpty()) {
            subscribe();
        }
    }

    boolean watchesLoads() {
        return watchesLoads;
    }

    public void subscribe() {
        if (!isSubscribed.get() && isSubscribed.compareAndSet(false, true)) {
            subscribe.run();
            changes.fetch();
            reportLater();
        }
    }

    CacheTables of(String cache, String filter, Set<String> ignored) {
        CacheTables tables =
                caches.computeIfAbsent(List.of(filter, cache), key -> new CacheTables(cache, filter, ignored));
        if (watchesLoads) {
            subscribe();
        }
        return tables;
    }

    private void reportLater() {
        timers.after(Report.INTERVAL, () -> {
            reportLater();
            if (feed.isLive()) {
                TableChanges.View view = changes.view();
                caches.values().stream().limit(Report.MAX_CACHES).forEach(cache -> {
                    cache.forgetAdviceUnlessOf(view.stamp().epoch(), view.lastRedefinition());
                    cache.takeReport(feed.fence().epoch()).ifPresent(feed::tellDaemon);
                });
            }
        });
    }
}
