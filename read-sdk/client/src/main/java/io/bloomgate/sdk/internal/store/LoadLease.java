package io.bloomgate.sdk.internal.store;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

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

    private static final Duration RENEWAL_INTERVAL = LENGTH.dividedBy(4);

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

    /** Is set before {@code held} is. */
    private volatile @Nullable LeaseTerms terms;

    private volatile Timers.Timer renewal = () -> {};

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
                terms = LeaseTerms.of(reply, askedAt, now());
                mark = cache.marks().markBefore(now());
                held = true;
                renewLater();
            }
            return reply;
        });
    }

    /** After the lease has been given: true if the replicas have every change of the key. */
    public boolean allowsReplica() {
        return requireNonNull(terms).allowsReplica();
    }

    private Consumer<KeyState.Hit> nearKeeper() {
        Feed feed = cache.feed();
        return feed == null ? hit -> {} : feed.keeperOfNextHit(slot, Duration.ZERO);
    }

    private void renewLater() {
        renewal = cache.timers().after(RENEWAL_INTERVAL, () -> {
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
     * that the lease still held, and is otherwise empty. Redis is not asked that for one call's new load of the
     * primary, which needs no such proof.
     *
     * @param isHot whether several calls wait for it. The near cache then has the value at once, before its first hit.
     */
    public CompletableFuture<Optional<Stamp>> writeBack(
            Optional<Value> row, @Nullable Dependencies dependencies, Route route, boolean isHot) {
        if (!stopHolding()) {
            return CompletableFuture.completedFuture(Optional.empty());
        }
        long askedAt = now();
        boolean confirms = isHot || route == Route.REPLICA || snapshotAt != null;
        ScriptCall call = confirms
                ? cache.entries().onSlotAndState(Script.STORE, slot).arg(token)
                : cache.entries().onSlot(Script.STORE, slot).arg(token);
        String label = addEntry(call, row, dependencies, route);
        Consumer<KeyState.Hit> keeper = isHot && label != null && row.isPresent() ? nearKeeper() : null;
        return cache.redis().run(call).handle((reply, failure) -> {
            if (!confirms || failure != null || !reply.outcome().equals("ok")) {
                return Optional.empty();
            }
            Stamp stamp = cache.feed() == null ? Stamp.NONE : Stamp.parse(reply.text(1), reply.text(2));
            if (keeper != null) {
                Value stored = new ValueLabel(requireNonNull(label))
                        .value(row.orElseThrow().bytes(), requireNonNull(terms).latestAt(askedAt), askedAt);
                keeper.accept(new KeyState.Hit(stored, stamp, true, null));
            }
            return Optional.of(stamp);
        });
    }

    /** A mark whose announced writes the load is sure to see. */
    public long mark(Route route) {
        return route == Route.REPLICA ? Announced.NO_MARK : mark;
    }

    /** Appends what {@code store.lua} is to write. Returns its label, or null if nothing may be stored. */
    private @Nullable String addEntry(
            ScriptCall call, Optional<Value> row, @Nullable Dependencies dependencies, Route route) {
        LeaseTerms given = requireNonNull(terms);
        if (!(row.isPresent() ? fits(row.get()) : mayStoreAbsence(given, dependencies))) {
            call.arg("nothing");
            return null;
        }
        long now = given.earliestAt(now());
        long expires = row.isPresent()
                ? expiry(row.get(), given)
                : now + jittered(cache.settings().notFoundTtl());
        long life = Math.max(0, expires - now);
        Long began = snapshotAt;
        String label = given.label(
                row.isPresent(),
                now,
                life,
                route,
                mark(route) + (dependencies == null ? "" : "/" + dependencies.text()),
                began == null ? given.leasedAt() : Math.min(given.leasedAt(), given.earliestAt(began)));
        call.arg(row.isPresent() ? "value" : "marker").arg(label).arg(life);
        row.ifPresent(value -> call.arg(value.bytes()));
        return label;
    }

    /** A "not found" needs an insert to end it. A doubted cache may not be reading the filter's tables. */
    private boolean mayStoreAbsence(LeaseTerms given, @Nullable Dependencies dependencies) {
        boolean isUnfollowed = dependencies != null && dependencies.scope() == Reading.Scope.ELSEWHERE;
        return given.allowsMarker()
                && !(isUnfollowed && cache.feed() != null)
                && !cache.isDoubted().getAsBoolean();
    }

    private boolean fits(Value value) {
        if (value.bytes().length > EntryStore.MAX_VALUE_BYTES) {
            LOG.warn(
                    "Cache '{}' does not store a value of {} bytes: the limit is {}.",
                    slot.cache(),
                    value.bytes().length,
                    EntryStore.MAX_VALUE_BYTES);
            return false;
        }
        return true;
    }

    /** On Redis's clock. A TTL counts from the load, however long the value takes to be stored. */
    private long expiry(Value value, LeaseTerms given) {
        long byTtl = given.earliestAt(value.loadedAt()) + jittered(value.life());
        Feed feed = cache.feed();
        if (feed == null || given.longestLife() == 0) {
            return byTtl;
        }
        Duration unsettled = feed.visibility().unsettledLife(cache.settings().maxStaleness());
        return Math.min(byTtl, given.leasedAt() + Math.min(unsettled.toMillis(), given.longestLife()));
    }

    /** The jitter only shortens, since a TTL may be the time until the row itself expires. */
    private long jittered(Duration ttl) {
        return Math.round(ttl.toMillis() * (1 - JITTER * cache.jitter().nextDouble()));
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
        if (stopHolding()) {
            cache.redis()
                    .run(cache.entries()
                            .onSlotAndState(Script.STORE, slot)
                            .arg(token)
                            .arg(kind));
        }
    }

    /** False if the lease was not held. */
    private boolean stopHolding() {
        boolean wasHeld = held;
        if (wasHeld) {
            held = false;
            renewal.cancel();
        }
        return wasHeld;
    }
}
