package io.bloomgate.sdk.internal.selfcheck;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.EvictingQueue;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.format.Message;
import io.bloomgate.format.Reading.Scope;
import io.bloomgate.format.Stamp;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.internal.feed.Feed;
import io.bloomgate.sdk.internal.model.CacheSettings;
import io.bloomgate.sdk.internal.model.Dependencies;
import io.bloomgate.sdk.internal.model.Slot;
import io.bloomgate.sdk.internal.model.Value;
import io.bloomgate.sdk.internal.runtime.EventCounts;
import io.bloomgate.sdk.internal.runtime.Timers;
import java.time.Duration;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Compares some of one cache's hits with a new load, to find what neither the binlog nor a watched connection shows.
 *
 * <p>A difference makes the entry a suspect. Its next hit, a little later, is loaded once more. The entry is proved
 * wrong if those two loads agree, and a fence then passes without evicting it. If they disagree, the value holds
 * something like the time, and is left alone. After a proof, all processes keep this cache's entries no longer than
 * {@code maxStaleness}, until there has been none for a while.
 */
public final class Audit {
    /** A younger entry is not audited, so that an application's test can count its loads. */
    public static final Duration LEAST_AGE = Duration.ofSeconds(5);

    static final Duration CLEAN_SPELL = Duration.ofMinutes(10);

    /** Long enough for a value that holds the time in seconds to differ again. */
    static final Duration BETWEEN_LOADS = Duration.ofSeconds(2);

    private static final Logger LOG = LoggerFactory.getLogger(Audit.class);
    private static final long LEAST_AGE_NANOS = LEAST_AGE.toNanos();
    private static final long SUSPECT_LIFE_NANOS = Duration.ofSeconds(30).toNanos();
    private static final Duration WARNING_INTERVAL = Duration.ofSeconds(3);
    private static final long WARNING_LIFE_NANOS = 4 * WARNING_INTERVAL.toNanos();

    /** How long a turn waits for a key that has not had one lately, so that the hottest does not take them all. */
    private static final long PATIENCE_NANOS = Duration.ofMillis(200).toNanos();

    private static final int KEYS_REMEMBERED = 32;

    private record Suspect(Slot slot, String label, Digest loaded, long at) {}

    private final Timers timers;
    private final AuditTurns turns;
    private final CacheSettings settings;
    private final EventCounts stats;
    private final Feed feed;
    private final long maxStalenessNanos;

    @GuardedBy("this")
    private final Queue<Long> recentKeys = EvictingQueue.create(KEYS_REMEMBERED);

    @GuardedBy("this")
    private boolean hasBooked;

    /** Until when this process warns the others, or null. */
    @GuardedBy("this")
    private @Nullable Long warnsUntil;

    private volatile long turnAt;
    private volatile @Nullable Long distrustedUntil;
    private volatile @Nullable Suspect suspect;

    /** @param feed of the cache's filter or, with none, of tables */
    public Audit(Timers timers, AuditTurns turns, CacheSettings settings, EventCounts stats, Feed feed) {
        this.timers = timers;
        this.turns = turns;
        this.settings = settings;
        this.stats = stats;
        this.feed = feed;
        this.maxStalenessNanos = settings.maxStaleness().toNanos();
        this.turnAt = timers.nanos();
        feed.on(Message.WrongValues.class, this::onWarning);
    }

    /** True if the entry outlived {@code maxStaleness} while a wrong value had been found lately. */
    public boolean isTooOld(Value entry, long now) {
        Long until = distrustedUntil;
        return until != null
                && entry.nanosSinceLoad(now) - Math.max(0, now - until) > maxStalenessNanos
                && isFollowed(entry);
    }

    /** A cache with no filter may also hold what was put, or what came from another service. */
    private boolean isFollowed(Value entry) {
        Dependencies dependencies = entry.dependencies();
        return dependencies == null ? settings.filter() != null : dependencies.scope() != Scope.ELSEWHERE;
    }

    /** True if this cache, or its filter, ignores some changes. */
    public boolean mayBeOldOnPurpose() {
        return !settings.ignoredTables().isEmpty() || feed.visibility().ignoresColumns();
    }

    private boolean isDue(Slot slot, Value entry, long now) {
        return (now - turnAt >= 0 && entry.nanosSinceLoad(now) >= LEAST_AGE_NANOS) || isSuspectDue(slot, entry, now);
    }

    private boolean isSuspectDue(Slot slot, Value entry, long now) {
        Suspect known = suspect;
        return known != null
                && known.slot().hash().first() == slot.hash().first()
                && now - known.at() >= BETWEEN_LOADS.toNanos()
                && known.slot().equals(slot)
                && known.label().equals(entry.label());
    }

    /** True if {@link #take} might succeed. Every near hit asks this. */
    public boolean wants(Slot slot, Value entry, long now) {
        return isDue(slot, entry, now)
                && (now - turnAt >= PATIENCE_NANOS || !isRecent(slot) || isSuspectDue(slot, entry, now));
    }

    private synchronized boolean isRecent(Slot slot) {
        return recentKeys.contains(slot.hash().first());
    }

    /** The audit of this hit, if it is to have one. The caller then loads the key, and reports the result. */
    public Optional<Trial> take(Slot slot, Value entry, boolean isNotFound) {
        long now = timers.nanos();
        if (!wants(slot, entry, now) || !isFollowed(entry)) {
            return Optional.empty();
        }
        synchronized (this) {
            if (!wants(slot, entry, now)) {
                return Optional.empty();
            }
            Suspect earlier = isSuspectDue(slot, entry, now) ? suspect : null;
            suspect = earlier == null ? suspect : null;
            boolean hadTurn = hasBooked;
            hasBooked = true;
            turnAt = turns.book(now);
            // With no daemon nothing can be proved.
            if (!hadTurn || mayBeOldOnPurpose() || !feed.visibility().isHeard()) {
                return Optional.empty();
            }
            recentKeys.add(slot.hash().first());
            return Optional.of(new Trial(
                    slot, entry.label(), Digest.of(isNotFound ? Optional.empty() : Optional.of(entry)), earlier));
        }
    }

    /** One load, to be compared with an entry. */
    public final class Trial {
        private final Slot slot;
        private final String label;
        private final Digest cached;
        private final @Nullable Suspect earlier;

        private Trial(Slot slot, String label, Digest cached, @Nullable Suspect earlier) {
            this.slot = slot;
            this.label = label;
            this.cached = cached;
            this.earlier = earlier;
        }

        /**
         * Counts the result, or keeps it for a second load.
         *
         * @param outlastsFence tells whether the entry is still there once a new fence has passed
         * @param drop evicts the entry
         */
        public void compareWith(
                Optional<Value> row, Supplier<CompletableFuture<Boolean>> outlastsFence, Runnable drop) {
            Digest loaded = Digest.of(row);
            if (loaded.equals(cached)) {
                stats.record(Event.AUDIT);
            } else if (earlier == null) {
                noteSuspect(new Suspect(slot, label, loaded, timers.nanos()));
            } else {
                boolean isProof = loaded.equals(requireNonNull(earlier).loaded())
                        && !loaded.mayDifferOnlyInOrder(
                                cached, row.filter(Value::hasVaryingNumbers).isPresent());
                outlastsFence.get().thenAccept(isStillCached -> {
                    if (isStillCached) {
                        stats.record(Event.AUDIT);
                        stats.record(isProof ? Event.WRONG_VALUE : Event.VARYING_VALUE);
                        if (isProof) {
                            distrust();
                            drop.run();
                        }
                    }
                });
            }
        }
    }

    /** One suspect at a time keeps the test of each hit cheap. Most are merely about to be evicted. */
    private void noteSuspect(Suspect next) {
        Suspect known = suspect;
        if (known == null || next.at() - known.at() > 2 * BETWEEN_LOADS.toNanos()) {
            suspect = next;
            timers.after(Duration.ofNanos(SUSPECT_LIFE_NANOS), () -> forget(next));
        }
    }

    private synchronized void forget(Suspect old) {
        suspect = old.equals(suspect) ? null : suspect;
    }

    private void distrust() {
        boolean isWarning;
        synchronized (this) {
            isWarning = warnsUntil != null;
            warnsUntil = timers.nanos() + CLEAN_SPELL.toNanos();
        }
        if (!isWarning) {
            LOG.warn(
                    "Cache '{}' held a value that its loader no longer gives, though no change had evicted it. Its values"
                            + " now live for at most maxStaleness, until the audit has been clean for {} minutes. Look for"
                            + " writes with sql_log_bin=0, and for a loader that reads something unwatched.",
                    settings.name(),
                    CLEAN_SPELL.toMinutes());
            warnOthers();
        }
    }

    private void warnOthers() {
        synchronized (this) {
            if (timers.nanos() - requireNonNull(warnsUntil) >= 0) {
                warnsUntil = null;
                return;
            }
        }
        distrustedUntil = timers.nanos() + WARNING_LIFE_NANOS;
        feed.tellReaders(new Message.WrongValues(feed.fence().epoch(), settings.name()));
        timers.after(WARNING_INTERVAL, this::warnOthers);
    }

    private void onWarning(Message.WrongValues warning) {
        if (warning.cache().equals(settings.name())
                && Stamp.sameLeader(warning.epoch(), feed.fence().epoch())) {
            distrustedUntil = timers.nanos() + WARNING_LIFE_NANOS;
        }
    }
}
