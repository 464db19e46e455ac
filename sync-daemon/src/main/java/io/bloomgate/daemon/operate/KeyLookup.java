package io.bloomgate.daemon.operate;

import com.google.common.collect.Lists;
import com.mysql.cj.exceptions.MysqlErrorNumbers;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.config.RootCause;
import io.bloomgate.daemon.filter.Generation;
import io.bloomgate.daemon.filter.WrittenKey;
import io.bloomgate.daemon.operate.Explanation.Fact;
import io.bloomgate.daemon.operate.Explanation.Verdict;
import io.bloomgate.daemon.operate.Status.CacheStatus;
import io.bloomgate.daemon.publish.Publisher;
import io.bloomgate.daemon.readers.CacheTables;
import io.bloomgate.daemon.rebuild.KeyScan;
import io.bloomgate.daemon.rebuild.Rebuildable;
import io.bloomgate.daemon.source.schema.Shards;
import io.bloomgate.daemon.source.server.Throttle;
import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Mode;
import io.bloomgate.format.Stamp;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Asks the table, the filter and the caches about one key. A source that fails is reported, and the others are asked.
 */
final class KeyLookup {
    private static final int MAX_ENTRIES = 50;
    private static final int MAX_ATTEMPTS = 3;
    private static final int REDIS_SECONDS = 5;
    private static final Set<Integer> CANNOT_COMPARE =
            Set.of(MysqlErrorNumbers.ER_CANT_AGGREGATE_2COLLATIONS, MysqlErrorNumbers.ER_IMPOSSIBLE_STRING_CONVERSION);
    private static final Duration STATEMENT_LIMIT = Duration.ofSeconds(5);

    private final Rebuildable filter;
    private final Publisher publisher;
    private final Publisher tables;
    private final DroppedValues dropped;
    private final Shards shards;
    private final String key;
    private final List<byte[]> values;
    private final KeyHash hash;
    /** For each entry that a change to a table has ended, that change. */
    private final Map<StoredKey.Entry, String> ended = new HashMap<>();

    private Map<String, CacheStatus> caches = Map.of();
    private @Nullable String tableFailure;
    private @Nullable String redisFailure;

    /** @throws Refusal if the key is not of the column's type */
    KeyLookup(Rebuildable filter, Publisher tables, DroppedValues dropped, String key) {
        this.tables = tables;
        this.dropped = dropped;
        this.filter = filter;
        this.publisher = filter.publisher();
        this.shards = filter.shards()
                .orElseThrow(() -> new Refusal("The daemon is not following the table now. See: bloomgate status"));
        this.key = key;
        this.values = WrittenKey.columnValues(key, shards.encoding());
        this.hash = shards.encoding().hash(values.get(0));
    }

    /** The table is read before the fence, so any logged row that it has is in Redis by the time that is read. */
    Explanation explain(Status status) throws InterruptedException {
        caches = status.caches().stream()
                .filter(cache -> cache.filter().equals(filter.spec().filter()))
                .collect(Collectors.toMap(CacheStatus::name, cache -> cache));
        for (int attempt = 1; ; attempt++) {
            Optional<Long> generation = installedGeneration();
            boolean exists = exists();
            OwnFence fence = OwnFence.pass(filter);
            StoredKey stored = stored();
            boolean confirmed = fence.confirms(hash, stored);
            Verdict verdict = verdict(exists, stored, confirmed);
            // Confirm a finding. Meanwhile the row may have been deleted, and then dropped by a rebuild or cached as
            // "not found". Or it may have been inserted, and cached.
            boolean isFinding = verdict == Verdict.MISSING || verdict == Verdict.STALE;
            if (!isFinding || (exists() == exists && installedGeneration().equals(generation))) {
                if (verdict == Verdict.MISSING && stored.bits() == StoredKey.Bits.DENIED) {
                    filter.lacksKeys();
                }
                return describe(verdict, exists, stored, confirmed);
            }
            if (attempt == MAX_ATTEMPTS) {
                return describe(Verdict.UNKNOWN, exists, stored, confirmed);
            }
        }
    }

    /** Evicts the key as a change to its row would, so near caches and loads under way lose it too. */
    CompletableFuture<String> drop() {
        return StoredKey.read(filter, shards.encoding(), hash, MAX_ENTRIES)
                .thenAccept(stored -> dropped.remember(redisKey(), stored.entries()))
                .orTimeout(REDIS_SECONDS, TimeUnit.SECONDS)
                // The drop is owed even if Redis is away now.
                .exceptionally(unread -> null)
                .thenCompose(remembered -> evict());
    }

    private CompletableFuture<String> evict() {
        publisher.evict(hash);
        return publisher
                .acknowledged()
                .thenApply(stamps -> stamps.get(hash.partition()).equals(Stamp.NONE)
                        ? "The key's entries are dropped as soon as the daemon can write that to Redis."
                        : "The key's entries were dropped, in near caches too.");
    }

    private String redisKey() {
        return filter.spec().layout().row(hash);
    }

    private Optional<Long> installedGeneration() {
        return filter.state().serving().filter(publisher::isInstalled).map(Generation::id);
    }

    private boolean exists() {
        Throttle throttle = new Throttle(filter.scanLimits(), false);
        try {
            return shards.all().stream()
                    .anyMatch(shard -> values.stream()
                            .anyMatch(value -> KeyScan.run(
                                    shard,
                                    throttle,
                                    scan -> scan.limitedTo(STATEMENT_LIMIT).exists(value))));
        } catch (Refusal e) {
            boolean foreignToColumn =
                    e.getCause() instanceof SQLException failed && CANNOT_COMPARE.contains(failed.getErrorCode());
            tableFailure = foreignToColumn ? "cannot hold this key in its column's character set" : e.getMessage();
            return false;
        }
    }

    private StoredKey stored() {
        try {
            StoredKey stored =
                    StoredKey.read(filter, shards.encoding(), hash, MAX_ENTRIES).join();
            noteEnded(stored.entries());
            return stored;
        } catch (CompletionException e) {
            redisFailure = "Redis failed (" + RootCause.of(e) + ").";
            return new StoredKey(StoredKey.Bits.UNKNOWN, Stamp.NONE, List.of());
        }
    }

    private void noteEnded(List<StoredKey.Entry> entries) {
        if (entries.stream().anyMatch(entry -> entry.dependencies().isPresent())) {
            TableTimes times = TableTimes.read(tables)
                    .orTimeout(REDIS_SECONDS, TimeUnit.SECONDS)
                    .join();
            for (StoredKey.Entry entry : entries) {
                CacheStatus cache = caches.get(entry.cache());
                List<String> read = cache == null
                        ? List.of()
                        : Lists.transform(cache.reads().tables(), CacheTables.Table::name);
                entry.dependencies()
                        .flatMap(followed -> times.whatEnded(followed, read))
                        .ifPresent(change -> ended.put(entry, change));
            }
        }
    }

    /** The entries of this kind that readers serve. */
    private Stream<StoredKey.Entry> served(StoredKey stored, String kind) {
        return stored.entries().stream().filter(entry -> entry.kind().equals(kind) && !ended.containsKey(entry));
    }

    private Verdict verdict(boolean exists, StoredKey stored, boolean confirmed) {
        if (tableFailure != null || !confirmed) {
            return Verdict.UNKNOWN;
        }
        boolean marked = served(stored, "marker").findAny().isPresent();
        boolean cached = served(stored, "value").findAny().isPresent();
        // With no gate, values are lists and counts, which a key has with or without a row.
        Verdict ifNoRow = !filter.spec().gate() ? Verdict.ABSENT : cached ? Verdict.STALE : Verdict.FALSE_POSITIVE;
        return switch (stored.bits()) {
            case PASSES -> exists ? (marked ? Verdict.MISSING : Verdict.PRESENT) : ifNoRow;
            case DENIED -> exists ? Verdict.MISSING : Verdict.ABSENT;
            case UNKNOWN -> Verdict.UNKNOWN;
        };
    }

    private Explanation describe(Verdict verdict, boolean exists, StoredKey stored, boolean confirmed) {
        List<Fact> facts = new ArrayList<>();
        facts.add(new Fact(
                "table", tableFailure != null ? tableFailure : exists ? "has a row with this key" : "has no such row"));
        facts.add(new Fact("filter", redisFailure != null ? redisFailure : bits(stored.bits(), confirmed)));
        Mode mode = publisher.mode();
        facts.add(new Fact(
                "mode",
                mode.text() + (mode == Mode.ENFORCE ? "" : ", so readers ask the database about a rejected key too")));
        stored.entries().stream()
                .sorted(Comparator.comparing(StoredKey.Entry::cache))
                .forEach(entry -> facts.add(new Fact("cache " + entry.cache(), entry(entry))));
        if (stored.entries().isEmpty() && redisFailure == null) {
            facts.add(new Fact("caches", "have no entry in Redis"));
        } else if (stored.entries().size() == MAX_ENTRIES) {
            facts.add(new Fact("caches", "may have more entries than these " + MAX_ENTRIES));
        }
        served(stored, "value")
                .map(entry -> caches.get(entry.cache()))
                .filter(Objects::nonNull)
                .distinct()
                .forEach(cache -> cache.whyOld()
                        .forEach(cause -> facts.add(new Fact("may be old", cache.name() + ": " + cause))));
        facts.add(new Fact(
                "evicted by",
                filter.spec().allTables().map(String::valueOf).distinct().collect(Collectors.joining(", "))));
        facts.add(new Fact("redis key", redisKey()));
        return new Explanation(
                filter.spec().filter(),
                key,
                verdict,
                summary(verdict, stored.bits())
                        + (exists ? "" : hint())
                        + (verdict == Verdict.PRESENT || verdict == Verdict.ABSENT ? rightness(stored) : ""),
                facts);
    }

    /** Says whether the cached values are right, as far as that is known without running a loader. */
    private String rightness(StoredKey stored) {
        List<String> differing = served(stored, "value")
                .filter(entry -> dropped.equalsDropped(redisKey(), entry).equals(Optional.of(false)))
                .map(StoredKey.Entry::cache)
                .distinct()
                .toList();
        if (!differing.isEmpty()) {
            return " The value that was dropped from " + String.join(", ", differing)
                    + " differs from the new one. So it"
                    + " was out of date, unless its rows have changed since, or it holds something like the time.";
        }
        if (served(stored, "value")
                .anyMatch(entry -> dropped.equalsDropped(redisKey(), entry).isEmpty())) {
            return " No change that the daemon follows has reached its cached value. To rule out any other, drop the"
                    + " entries, have the application read the key, and look it up again.";
        }
        return served(stored, "value").findAny().isPresent()
                ? " The value that was dropped equals the new one, so the cache held what its loader gives."
                : "";
    }

    /** For a key with no row, points out spaces that may be a typing mistake. */
    private String hint() {
        if (key.isBlank()) {
            return " The key is " + (key.isEmpty() ? "empty" : "only spaces") + ": give a value of " + filter.spec()
                    + ".";
        }
        if (key.equals(key.strip()) || !shards.encoding().kind().equals("text")) {
            return "";
        }
        return " The key begins or ends with a space."
                + (new KeyLookup(filter, tables, dropped, key.strip()).exists() ? " Without that, it has a row." : "");
    }

    private String bits(StoredKey.Bits bits, boolean confirmed) {
        String said =
                switch (bits) {
                    case PASSES -> filter.spec().gate() ? "lets the key pass" : "only evicts, and lets every key pass";
                    case DENIED -> "rejects the key";
                    case UNKNOWN -> "is not in Redis";
                };
        return said + (confirmed ? "" : ", but may be out of date, so readers do not go by it");
    }

    private String entry(StoredKey.Entry entry) {
        if (ended.containsKey(entry)) {
            return "holds an entry that is out of date, and is not served: since its load, " + ended.get(entry);
        }
        String left = String.format(Locale.ROOT, "for %,d s more", entry.millisLeft() / 1000);
        String age =
                entry.ageMillis() < 0 ? "" : String.format(Locale.ROOT, "loaded %,d s ago, ", entry.ageMillis() / 1000);
        return switch (entry.kind()) {
            case "value" -> String.format(Locale.ROOT, "holds a value of %,d bytes, %s%s", entry.bytes(), age, left);
            case "marker" -> "remembers that there is no row, " + left;
            case "lease" -> "is loading the row now";
            default -> "holds an entry that is out of date, and is not served";
        };
    }

    private static String summary(Verdict verdict, StoredKey.Bits bits) {
        return switch (verdict) {
            case PRESENT -> "The row exists, and readers find it.";
            case ABSENT ->
                bits == StoredKey.Bits.DENIED
                        ? "There is no such row, and the filter knows it."
                        : "There is no such row. This filter only evicts, so readers ask the database.";
            case FALSE_POSITIVE ->
                "There is no such row, but the key passes the filter: it was deleted since the last rebuild, or slips through by chance."
                        + " A reader asks the database once, and then remembers the answer.";
            case STALE ->
                "There is no such row, but a cache holds a value for it. Unless that is an empty list or the like, readers are served a deleted row."
                        + " Was it deleted with sql_log_bin=0? Run explain with --drop to drop this key's entries, or purge for all.";
            case MISSING ->
                bits == StoredKey.Bits.DENIED
                        ? "The row exists, but the filter denies it. Was it written with sql_log_bin=0? The filter"
                                + " is now not trusted until it has been rebuilt."
                        : "The row exists, but a cache has it marked as not found. Was it written with sql_log_bin=0,"
                                + " or does that cache's loader leave it out? Run explain with --drop to make it forget that.";
            case UNKNOWN ->
                "Table and filter cannot be compared now. Meanwhile readers ask the database, or refuse the request.";
        };
    }
}
