package io.bloomgate.sdk.internal.gate;

import io.bloomgate.format.Stamp;
import io.bloomgate.sdk.internal.feed.Feed;
import io.bloomgate.sdk.internal.feed.Fence;
import io.bloomgate.sdk.internal.feed.NearCache;
import io.bloomgate.sdk.internal.model.KeyState;
import io.bloomgate.sdk.internal.model.Slot;
import io.bloomgate.sdk.internal.model.Value;
import io.bloomgate.sdk.internal.runtime.Timers;
import io.bloomgate.sdk.internal.store.EntryStore;
import io.bloomgate.sdk.internal.store.ScriptlessReader;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Finds a cache's values, in this process or in Redis. */
public record ValueFinder(
        Timers timers,
        EntryStore entries,
        ScriptlessReader direct,
        @Nullable Feed feed,
        Duration maxStaleness) {

    /** Take this before reading the value. A fence that came afterwards could be ahead of the value's stamp. */
    Fence.@Nullable Confirmation latestFence(Slot slot) {
        return feed == null
                ? null
                : feed.fence().latest(Fence.Strength.VALUES, slot.hash().partition());
    }

    KeyState.@Nullable Hit near(Slot slot, long now) {
        NearCache.Section near = feed == null ? null : feed.near(slot, now);
        return near == null ? null : near.get(slot, now);
    }

    /** Reads the key from Redis, and puts a hit in the near cache. */
    CompletableFuture<KeyState> read(
            Slot slot, String skipLabel, Freshness freshness, Fence.@Nullable Confirmation fence) {
        NearCache.Section near = feed == null ? null : feed.near(slot, timers.nanos());
        Consumer<KeyState.Hit> keeper = feed == null ? null : feed.keeperOfNextHit(slot, maxStaleness);
        boolean needsNoScript = feed == null
                || (near != null && !freshness.isStrict() && !freshness.heedsAnnouncements() && feed.hasBits(slot));
        Stamp wanted = freshness.stampIfMet(fence);
        CompletableFuture<KeyState> state = needsNoScript && skipLabel.equals(Value.UNLABELLED)
                ? direct.read(slot, near == null ? 0 : near.drops(), wanted)
                : entries.read(slot, skipLabel);
        return keeper == null
                ? state
                : state.thenApply(found -> {
                    if (found instanceof KeyState.Hit hit) {
                        keeper.accept(hit);
                    }
                    return found;
                });
    }

    HitRules rules() {
        return new HitRules(timers, feed, maxStaleness);
    }

    /** False if an announced write may have outdated this cached "not found", as through a join. */
    boolean showsAnnounced(Freshness freshness, KeyState.Negative negative, Fence.@Nullable Confirmation fence) {
        return !freshness.heedsAnnouncements()
                || (fence != null
                        && negative.stamp().covers(fence.stamp())
                        && freshness.showsAnnounced(fence.askedAt()));
    }
}
