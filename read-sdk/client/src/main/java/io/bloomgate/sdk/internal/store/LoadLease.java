package io.bloomgate.sdk.internal.store;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.bloomgate.format.Layout;
import io.bloomgate.format.Message;
import io.bloomgate.format.ReaderPort;
import io.bloomgate.format.Reading;
import io.bloomgate.format.Reply;
import io.bloomgate.format.Script;
import io.bloomgate.format.ScriptCall;
import io.bloomgate.format.Stamp;
import io.bloomgate.sdk.Route;
import io.bloomgate.sdk.internal.announce.Announced;
import io.bloomgate.sdk.internal.announce.ReadLease;
import io.bloomgate.sdk.internal.feed.Feed;
import io.bloomgate.sdk.internal.model.CacheSettings;
import io.bloomgate.sdk.internal.model.Dependencies;
import io.bloomgate.sdk.internal.model.KeyState;
import io.bloomgate.sdk.internal.model.Slot;
import io.bloomgate.sdk.internal.model.Value;
import io.bloomgate.sdk.internal.model.ValueLabel;
import io.bloomgate.sdk.internal.runtime.Timers;
import java.time.Duration;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The right, among all processes, to load one slot and store the result. It is kept in Redis, and renewed until it is
 * given up. An eviction revokes it, so that a value which was loaded before a change is not stored after it.
 */
public final class LoadLease {
    /** Short enough that another process takes over from a dead holder within the default deadline. */
    public static final Duration LENGTH = Duration.ofSeconds(2);

    /** The largest share that is taken off a TTL, so that keys which were loaded together do not expire together. */
    private static final double JITTER = 0.1;

    private static final Logger LOG = LoggerFactory.getLogger(LoadLease.class);

    /** What all leases of a cache share. */
    public record Issuer(
            ReaderPort redis,
            Timers timers,
            CacheSettings settings,
            EntryStore entries,
            @Nullable Feed feed,
            ReadLease marks,
            Random jitter,
            LongSupplier tokens,
            BooleanSupplier isDoubted) {}

    private final Issuer cache;
    private final Slot slot;
    private final String token;
    private volatile boolean held;
    private volatile @Nullable Long snapshotAt;

    /** The load is sure to see the announced writes up to this mark, unless it reads a replica. */
    private volatile long mark;

    /** Adding this to a local time gives the earliest that Redis's clock can have shown then, in nanoseconds. */
    private volatile long redisClockOffset;

    public LoadLease(Issuer cache, Slot slot) {
        this.cache = cache;
        this.slot = slot;
        this.token = Long.toHexString(cache.tokens().getAsLong());
    }

    /**
     * Takes the lease, unless Redis has an entry by now. {@code acquire.lua} describes the reply.
     *
     * @param replicaFence the load may read a replica if that has the key's changes up to here; null if it must not
     */
    public CompletableFuture<Reply> acquire(String skipLabel, boolean skipMarker, @Nullable Stamp replicaFence) {
        ScriptCall call = cache.entries().onSlotAndState(Script.ACQUIRE, slot);
        call.arg(slot.encoding()).arg(skipLabel).arg(skipMarker);
        call.arg(token).arg(LENGTH.toMillis()).arg(slot.hash().hex());
        Feed feed = cache.feed();
        if (feed != null) {
            call.key(feed.filter().unsettled(slot.hash().partition()));
            feed.visibility().addTo(call, replicaFence);
        }
        long askedAt = now();
        Consumer<KeyState.Hit> keeper = nearKeeper();
        return cache.redis().run(call).thenApply(reply -> {
            if (reply.outcome().equals("value")) {
                keeper.accept(EntryStore.hit(reply, askedAt));
            } else if (reply.outcome().equals("leased")) {
                redisClockOffset = MILLISECONDS.toNanos(Long.parseLong(reply.text(1))) - now();
                mark = cache.marks().markBefore(now());
                held = true;
                renewLater();
            }
            return reply;
        });
    }

    private Consumer<KeyState.Hit> nearKeeper() {
        Feed feed = cache.feed();
        return feed == null ? hit -> {} : feed.keeperOfNextHit(slot, Duration.ZERO);
    }

    private void renewLater() {
        cache.timers().after(LENGTH.dividedBy(4), () -> {
            if (held) {
                ScriptCall call = cache.entries().onSlot(Script.RENEW, slot);
                cache.redis().run(call.arg(token).arg(LENGTH.toMillis()));
                renewLater();
            }
        });
    }

    /**
     * True if the lease is held, and a database snapshot that began at that time is sure to show the key's last change
     * and to be later than its last invalidation. It never fails.
     */
    public CompletableFuture<Boolean> admitSnapshot(long began) {
        snapshotAt = began;
        mark = cache.marks().markBefore(began);
        Feed feed = cache.feed();
        Message.Settled shown = feed == null ? null : feed.visibility().heardBefore(began);
        if (!held || now() - began > Layout.CHANGES_REMEMBERED.toNanos() || (feed != null && shown == null)) {
            return CompletableFuture.completedFuture(false);
        }
        int partition = slot.hash().partition();
        ScriptCall call = new ScriptCall(Script.UNCHANGED);
        if (feed == null || shown == null) {
            call.key(Layout.plainState(cache.settings().keyPrefix(), slot.cache(), partition));
        } else {
            call.key(feed.filter().state(partition)).key(feed.filter().unsettled(partition));
            call.arg(slot.hash().hex()).arg(Stamp.leaderText(shown.epoch())).arg(shown.visible());
        }
        // Redis's milliseconds are rounded down, so an invalidation may be one younger than it seems.
        return cache.redis()
                .run(call)
                .thenApply(reply -> reply.outcome().equals("unchanged")
                        && (reply.text(1).isEmpty()
                                || MILLISECONDS.toNanos(Long.parseLong(reply.text(1)) - 1) > now() - began))
                .exceptionally(failure -> false);
    }

    /**
     * Stores what was loaded, and gives the lease up. It never fails. The result is the partition's stamp if Redis says
     * that the lease still held, and is otherwise empty.
     *
     * @param isHot whether the near cache should have the value at once, and not only after its first hit
     */
    public CompletableFuture<Optional<Stamp>> writeBack(
            Optional<Value> row, @Nullable Dependencies dependencies, Route route, boolean isHot) {
        if (!held) {
            return CompletableFuture.completedFuture(Optional.empty());
        }
        held = false;
        long askedAt = now();
        Consumer<KeyState.Hit> keeper = nearKeeper();
        return cache.redis().run(storeCall(row, dependencies, route)).handle((reply, failure) -> {
            if (failure != null || !reply.outcome().equals("ok")) {
                return Optional.empty();
            }
            Stamp stamp = Stamp.parse(reply.text(1), reply.text(2));
            if (isHot && reply.parts().size() > 3) {
                Value stored = new ValueLabel(reply.text(3))
                        .value(row.orElseThrow().bytes(), Long.parseLong(reply.text(4)), askedAt);
                keeper.accept(new KeyState.Hit(stored, stamp, true, null));
            }
            return Optional.of(stamp);
        });
    }

    /** A mark whose announced writes the load is sure to see. */
    public long mark(Route route) {
        return route == Route.REPLICA ? Announced.NO_MARK : mark;
    }

    private ScriptCall storeCall(Optional<Value> row, @Nullable Dependencies dependencies, Route route) {
        // A "not found" needs an insert to end it. A doubted cache may not be reading the filter's tables.
        boolean isUnfollowed = dependencies != null && dependencies.scope() == Reading.Scope.ELSEWHERE;
        if (row.isEmpty()
                && ((isUnfollowed && cache.feed() != null) || cache.isDoubted().getAsBoolean())) {
            return storeCall("nothing", Duration.ZERO);
        }
        Value value =
                row.orElseGet(() -> Value.loaded(new byte[0], cache.settings().notFoundTtl(), now(), true));
        if (value.bytes().length > EntryStore.MAX_VALUE_BYTES) {
            LOG.warn(
                    "Cache '{}' does not store a value of {} bytes: the limit is {}.",
                    slot.cache(),
                    value.bytes().length,
                    EntryStore.MAX_VALUE_BYTES);
            return storeCall("nothing", Duration.ZERO);
        }
        Feed feed = cache.feed();
        Duration ifUnsettled = feed == null
                ? Duration.ZERO
                : feed.visibility().unsettledLife(cache.settings().maxStaleness());
        Long began = snapshotAt;
        return storeCall(row.isPresent() ? "value" : "marker", value.life())
                .arg(ifUnsettled.toMillis())
                .arg(value.bytes())
                .arg(onRedisClock(value.loadedAt()))
                .arg(route == Route.REPLICA ? ValueLabel.FROM_REPLICA : "")
                .arg(began == null ? Long.MAX_VALUE : onRedisClock(began))
                .arg(mark(route) + (dependencies == null ? "" : "/" + dependencies.text()));
    }

    private ScriptCall storeCall(String kind, Duration ttl) {
        // The jitter only shortens, since a TTL may be the time until the row itself expires.
        long millis = Math.round(ttl.toMillis() * (1 - JITTER * cache.jitter().nextDouble()));
        return cache.entries()
                .onSlotAndState(Script.STORE, slot)
                .arg(token)
                .arg(kind)
                .arg(millis);
    }

    private long onRedisClock(long nanos) {
        return NANOSECONDS.toMillis(nanos + redisClockOffset);
    }

    private long now() {
        return cache.timers().nanos();
    }

    /** Gives the lease up, and deletes the value that its load was to replace. */
    public void dropEntry() {
        end("nothing");
    }

    /** Gives the lease up, and leaves the entry as it is. */
    public void release() {
        end("failed");
    }

    private void end(String kind) {
        if (held) {
            held = false;
            cache.redis().run(storeCall(kind, Duration.ZERO));
        }
    }
}
