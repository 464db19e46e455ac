package io.bloomgate.spring;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import io.bloomgate.sdk.CallerLookup;
import io.bloomgate.sdk.FreshScope;
import io.bloomgate.spring.CacheContents.Count;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicBoolean;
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

    /** What all calls of one method share. */
    record Split(ManyIds shape, CachedMethod method, String signature, AtomicBoolean isGivenUp) {}

    /** Ends a run whose result cannot be taken apart. */
    private static final class NotById extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    private final CacheContents contents;
    private final Split split;
    private final Function<List<Object>, MethodRun> newRun;
    private final List<Object> ids = new ArrayList<>();
    private final List<SpringKey> keys = new ArrayList<>();
    private final Map<Integer, Optional<Object>> loaded = new HashMap<>();
    private final Set<Integer> toBeStored = new HashSet<>();

    /** The run that had all of the call's ids, if there was one. */
    private @Nullable MethodRun ofAll;

    /** @param newRun gives a run of the method for some of the ids */
    ManyIdsRead(CacheContents contents, Split split, Function<List<Object>, MethodRun> newRun) {
        this.contents = contents;
        this.split = split;
        this.newRun = newRun;
    }

    /** Gives what the method would return. Null if the method must run for all ids, with no cache. */
    @Nullable
    CompletableFuture<Optional<Object>> read(List<@Nullable Object> given, Function<Object, CallersKey> keyOf) {
        if (given.isEmpty() || given.size() > MAX_IDS || given.contains(null)) {
            return null;
        }
        ids.addAll(new LinkedHashSet<>(given));
        List<CallersKey> callersKeys = ids.stream().map(keyOf).toList();
        if (SpringKey.hasNull(callersKeys.get(0)) || !callersKeys.stream().allMatch(contents::admitsToBatch)) {
            return null;
        }
        try (FreshScope ignored = contents.scopeOfRead()) {
            Map<Object, Object> rows =
                    contents.parts.caches().withKey(callersKeys.get(0), fitted -> readAll(callersKeys));
            return CompletableFuture.completedFuture(Optional.of(split.shape().resultOf(rows)));
        } catch (NotById e) {
            return ofAll == null || ofAll.hasRunApart() ? null : ofAll.answer();
        }
    }

    private Map<Object, Object> readAll(List<CallersKey> callersKeys) {
        if (contents.parts.caches().isKnownToHaveNoColumn()) {
            throw new NotById();
        }
        List<CallerLookup<Object>> lookups = new ArrayList<>();
        keys.clear();
        for (CallersKey given : callersKeys) {
            int position = keys.size();
            keys.add(contents.parts.caches().withKey(given, key -> key));
            lookups.add(contents.lookup(keys.get(position), split.method())
                    .storeIf(entry -> toBeStored.contains(position)));
        }
        List<Optional<Object>> entries = CallerLookup.getAll(lookups, this::load);
        // The failure of a run that only tested rejections does not come here.
        if (split.isGivenUp().get()) {
            throw new NotById();
        }

        Map<Integer, Optional<Object>> rows = new HashMap<>(loaded);
        for (int position = 0; position < ids.size(); position++) {
            boolean wasDenied = lookups.get(position).wasDenied();
            Optional<Object> own = loaded.get(position);
            contents.count(own == null ? Count.HIT : Count.MISS).increment();
            if (own != null && wasDenied) {
                split.method().missingRows().learn(keys.get(position), CompletableFuture.completedFuture(own));
            } else if (own != null) {
                contents.evictUnlessCommitted(keys.get(position));
            } else if (!wasDenied || entries.get(position).isPresent()) {
                rows.put(position, contents.rowOf(entries.get(position)));
            }
        }
        Map<Object, Object> byId = new LinkedHashMap<>();
        for (int position = 0; position < ids.size(); position++) {
            Optional<Object> row = rows.containsKey(position) ? rows.get(position) : rejection(position);
            if (!loaded.containsKey(position)
                    && rows.containsKey(position)
                    && row.filter(contents.parts.missingAnswers()::saysNotFound).isPresent()) {
                // A cached "not found" counts only after a fence, which this read has not waited for.
                throw new NotById();
            }
            if (row.isPresent()) {
                byId.put(ids.get(position), row.get());
            }
        }
        return byId;
    }

    /** A map may have a zero or an empty list for an id with no row. If that is not known yet, the method is asked. */
    private Optional<Object> rejection(int position) {
        MissingRows missingRows = split.method().missingRows();
        CompletableFuture<Optional<Object>> known = missingRows.rejection(keys.get(position));
        if (known != null) {
            return known.join();
        }

        load(List.of(position));
        Optional<Object> own = requireNonNull(loaded.get(position));
        missingRows.learn(keys.get(position), CompletableFuture.completedFuture(own));
        if (missingRows.rejection(keys.get(position)) == null) {
            // One run for all is cheaper than one for each further id.
            throw new NotById();
        }
        return own;
    }

    /** Runs the method, and gives the entry for each of these ids. */
    private List<Optional<Object>> load(List<Integer> positions) {
        List<Object> asked = positions.stream().map(ids::get).toList();
        MethodRun run = newRun.apply(asked);
        run.load();
        ofAll = asked.size() == ids.size() ? run : ofAll;
        Object result = resultOf(run);
        Map<Object, Object> rows = checked(split.shape().byId(result), asked);
        boolean mayStore = run.mayStore(Optional.of(result));
        // The column may call "a" and "A" equal, and then the row of one is the other's too.
        boolean provesAbsence = contents.mayShareAbsence() && (rows.isEmpty() || !(asked.get(0) instanceof String));
        List<Optional<Object>> entries = new ArrayList<>();
        for (int position : positions) {
            Optional<Object> row = Optional.ofNullable(rows.get(ids.get(position)));
            if (mayStore && (row.isPresent() || provesAbsence)) {
                toBeStored.add(position);
            }
            loaded.put(position, row.map(each -> run.copyForCallersSession(each).orElseThrow(NotById::new)));
            entries.add(contents.entryOf(row, run));
        }
        return entries;
    }

    /** The method may throw for some ids and not for all, as if none of them has a row. */
    private Object resultOf(MethodRun run) {
        try {
            return requireNonNull(run.answer()).join().orElseThrow(NotById::new);
        } catch (CompletionException e) {
            Throwable thrown = MethodRun.thrown(e);
            if (contents.parts.missingAnswers().isNotFound(thrown)) {
                throw giveUp("throws if an id has no row");
            }
            throw run.equals(ofAll) || MissingAnswers.isFailure(thrown) ? new ThrowableWrapper(thrown) : new NotById();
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
        if (split.shape().container() != Set.class
                && split.shape().idOf() != null
                && !order.equals(asked.stream().filter(rows::containsKey).toList())
                && !Comparators.isInOrder(order, ASCENDING)) {
            throw giveUp("gives its rows in an order of its own");
        }
        return rows;
    }

    private NotById giveUp(String reason) {
        if (split.isGivenUp().compareAndSet(false, true)) {
            LOG.warn(
                    "Cache '{}' no longer keeps the ids of {} one by one, since that {}.",
                    contents.parts.name(),
                    split.signature(),
                    reason);
        }
        return new NotById();
    }
}
