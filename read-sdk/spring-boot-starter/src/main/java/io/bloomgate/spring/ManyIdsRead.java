package io.bloomgate.spring;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import io.bloomgate.sdk.CallerLookup;
import io.bloomgate.sdk.FreshScope;
import io.bloomgate.spring.CacheContents.Count;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.cache.interceptor.CacheOperationInvoker.ThrowableWrapper;

/**
 * One call of a method with {@link ManyIds}. Each id is read as the method for one id reads it, and the method runs for
 * those that miss. Each run's result is checked, and a method that turns out not to answer id by id is no longer split.
 */
final class ManyIdsRead {
    private static final Logger LOG = LoggerFactory.getLogger(ManyIdsRead.class);
    private static final int MAX_IDS = 10_000;

    /** The order in which a database gives rows when it goes along their key. */
    private static final Comparator<Object> ASCENDING = (one, other) -> one instanceof Number
            ? new BigInteger(one.toString()).compareTo(new BigInteger(other.toString()))
            : one.toString().compareToIgnoreCase(other.toString());

    /** What all calls of one method share, with what its runs have shown. */
    static final class Split {
        final ManyIds shape;
        final CachedMethod method;
        private final String signature;
        private volatile boolean isGivenUp;

        /** Its last run with an id that has no row has thrown. */
        private volatile boolean throwsForMissingId;

        private volatile boolean dropsRepeatedIds;

        Split(ManyIds shape, CachedMethod method, String signature) {
            this.shape = shape;
            this.method = method;
            this.signature = signature;
            this.dropsRepeatedIds = shape.idOf() == null;
        }

        boolean isGivenUp() {
            return isGivenUp;
        }
    }

    /** Says that this call cannot be answered id by id. */
    private static final class NotById extends RuntimeException {
        private static final long serialVersionUID = 1L;

        NotById() {
            super(null, null, false, false);
        }
    }

    private final CacheContents contents;
    private final Split split;
    private final Function<List<Object>, MethodRun> newRun;
    private final MethodRun whole;
    private final List<Id> ids = new ArrayList<>();

    /** The run that had all of the call's ids, if there was one. */
    private @Nullable MethodRun ofAll;

    private final class Id {
        final Object value;
        final SpringKey key;
        final CallerLookup<Object> lookup;
        boolean wasLoaded;
        boolean isToBeStored;
        Optional<Object> loaded = Optional.empty();

        Id(Object value, CallersKey given) {
            this.value = value;
            this.key = contents.parts.caches().withKey(given, fitted -> fitted);
            this.lookup = contents.lookup(key, split.method).storeIf(entry -> isToBeStored);
        }
    }

    /**
     * @param newRun gives a run of the method for some of the ids
     * @param whole the run for the caller's own arguments
     */
    ManyIdsRead(CacheContents contents, Split split, Function<List<Object>, MethodRun> newRun, MethodRun whole) {
        this.contents = contents;
        this.split = split;
        this.newRun = newRun;
        this.whole = whole;
    }

    /** Gives what the method would return. */
    CompletableFuture<Optional<Object>> read(List<@Nullable Object> given, Function<Object, CallersKey> keyOf) {
        if (given.isEmpty() || given.size() > MAX_IDS || given.contains(null)) {
            return contents.bypass(whole);
        }
        Map<Object, CallersKey> keys = new LinkedHashMap<>();
        given.forEach(id -> keys.computeIfAbsent(requireNonNull(id), keyOf));
        CallersKey first = keys.values().iterator().next();
        if (SpringKey.hasNull(first) || !keys.values().stream().allMatch(contents::admitsToBatch)) {
            return contents.bypass(whole);
        }
        try (FreshScope ignored = contents.scopeOfRead()) {
            if (split.isGivenUp || (keys.size() < given.size() && !split.dropsRepeatedIds)) {
                throw new NotById();
            }
            Map<Object, Object> rows = contents.parts.caches().withKey(first, fitted -> readAll(keys));
            return CompletableFuture.completedFuture(Optional.of(split.shape.resultOf(rows)));
        } catch (NotById e) {
            CompletableFuture<Optional<Object>> own = ofAll == null || ofAll.hasRunApart() ? null : ofAll.answer();
            CompletableFuture<Optional<Object>> answer = own != null ? own : runWhole(first);
            answer.thenAccept(result -> result.map(split.shape::byId).ifPresent(rows -> learnFrom(rows, given)));
            return answer;
        }
    }

    /** With no cache, but under the load limit. */
    private CompletableFuture<Optional<Object>> runWhole(CallersKey any) {
        return contents.parts
                .caches()
                .withKey(
                        any,
                        key -> contents.lookup(key, split.method).uncached().get(() -> contents.bypass(whole)));
    }

    private void learnFrom(Map<Object, Object> rows, List<@Nullable Object> given) {
        if (given.stream().filter(rows::containsKey).count() > rows.size()) {
            split.dropsRepeatedIds = true;
        }
        if (!rows.keySet().containsAll(given)) {
            split.throwsForMissingId = false;
        }
        ids.stream()
                .filter(id -> id.lookup.wasDenied())
                .forEach(id -> learn(id, Optional.ofNullable(rows.get(id.value))));
    }

    /** A map may have a zero or an empty list for an id with no row. */
    private void learn(Id denied, Optional<Object> answer) {
        split.method.missingRows().learn(denied.key, CompletableFuture.completedFuture(answer));
    }

    private Map<Object, Object> readAll(Map<Object, CallersKey> keys) {
        if (contents.parts.caches().isKnownToHaveNoColumn()) {
            throw new NotById();
        }
        ids.clear();
        keys.forEach((id, key) -> ids.add(new Id(id, key)));
        List<Optional<Object>> entries =
                CallerLookup.getAll(ids.stream().map(id -> id.lookup).toList(), this::loadOrDistrust);
        Map<Object, Object> rows = new LinkedHashMap<>();
        for (int position = 0; position < ids.size(); position++) {
            Id id = ids.get(position);
            contents.count(id.wasLoaded ? Count.MISS : Count.HIT).increment();
            (id.wasLoaded ? loadedRow(id) : cachedRow(id, entries.get(position)))
                    .ifPresent(row -> rows.put(id.value, row));
        }
        // The failure of a run that only tested rejections shows here alone.
        if (split.isGivenUp || (split.throwsForMissingId && rows.size() < ids.size())) {
            throw new NotById();
        }
        return rows;
    }

    private Optional<Object> loadedRow(Id id) {
        if (id.lookup.wasDenied()) {
            learn(id, id.loaded);
        } else {
            contents.evictUnlessCommitted(id.key);
        }
        return id.loaded;
    }

    private Optional<Object> cachedRow(Id id, Optional<Object> entry) {
        if (entry.isEmpty() && id.lookup.wasDenied()) {
            return Optional.ofNullable(split.method.missingRows().rejection(id.key))
                    .orElseThrow(NotById::new)
                    .join();
        }
        Optional<Object> row = contents.rowOf(entry);
        // A cached "not found" counts only after a fence, which this read has not waited for.
        if (contents.hasFilter()
                && row.filter(contents.parts.missingAnswers()::saysNotFound).isPresent()) {
            throw new NotById();
        }
        return row;
    }

    private List<Optional<Object>> loadOrDistrust(List<Integer> positions) {
        List<Id> due = positions.stream().map(ids::get).toList();
        try {
            return load(due);
        } catch (NotById | ThrowableWrapper e) {
            boolean areAllDenied = due.stream().allMatch(id -> id.lookup.wasDenied());
            if (areAllDenied && e instanceof NotById) {
                throw giveUp("finds rows for ids that the filter lacks, or gives null for them");
            }
            if (contents.parts.missingAnswers().isNotFound(MethodRun.thrown(e))
                    || (areAllDenied && !MissingAnswers.isFailure(e))) {
                split.throwsForMissingId = true;
            }
            // The method may throw for some ids and not for all, as if none of them has a row.
            throw due.size() == ids.size() || MissingAnswers.isFailure(e) ? e : new NotById();
        }
    }

    /** Runs the method, and gives the entry for each of these ids. */
    private List<Optional<Object>> load(List<Id> due) {
        List<Object> asked = due.stream().map(id -> id.value).toList();
        MethodRun run = newRun.apply(asked);
        run.load();
        ofAll = asked.size() == ids.size() ? run : ofAll;
        Object result = resultOf(run);
        Map<Object, Object> rows = checked(split.shape.byId(result), asked);
        boolean mayStore = run.mayStore(Optional.of(result));
        // The column may call "a" and "A" equal, and then the row of one is the other's too.
        boolean provesAbsence = contents.mayShareAbsence() && (rows.isEmpty() || !(asked.get(0) instanceof String));
        List<Optional<Object>> entries = new ArrayList<>();
        for (Id id : due) {
            Optional<Object> row = Optional.ofNullable(rows.get(id.value));
            id.isToBeStored = mayStore && (row.isPresent() || provesAbsence);
            id.loaded = row.map(each -> run.copyForCallersSession(each).orElseThrow(NotById::new));
            id.wasLoaded = true;
            entries.add(contents.entryOf(row, run));
        }
        return entries;
    }

    private static Object resultOf(MethodRun run) {
        try {
            return requireNonNull(run.answer()).join().orElseThrow(NotById::new);
        } catch (CompletionException e) {
            throw new ThrowableWrapper(MethodRun.thrown(e));
        }
    }

    private Map<Object, Object> checked(@Nullable Map<Object, Object> rows, List<Object> asked) {
        if (rows == null) {
            throw giveUp("gives a null, or several rows for one id");
        }
        if (!new HashSet<>(asked).containsAll(rows.keySet())) {
            // A text may only have been spelt in another way than its column spells it.
            throw asked.get(0) instanceof String
                    ? new NotById()
                    : giveUp("gives rows with other ids than it is asked for");
        }
        List<Object> order = List.copyOf(rows.keySet());
        if (split.shape.container() != Set.class
                && split.shape.idOf() != null
                && !order.equals(asked.stream().filter(rows::containsKey).toList())
                && !Comparators.isInOrder(order, ASCENDING)) {
            throw giveUp("gives its rows in an order of its own");
        }
        return rows;
    }

    private NotById giveUp(String reason) {
        if (!split.isGivenUp) {
            split.isGivenUp = true;
            LOG.warn(
                    "Cache '{}' no longer keeps the ids of {} one by one, since that {}.",
                    contents.parts.name(),
                    split.signature,
                    reason);
        }
        return new NotById();
    }
}
