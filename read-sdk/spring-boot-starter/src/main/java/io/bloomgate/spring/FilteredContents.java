package io.bloomgate.spring;

import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import io.bloomgate.sdk.CallerLookup;
import io.bloomgate.sdk.Codec;
import io.bloomgate.sdk.FreshScope;
import io.bloomgate.sdk.KeyTypeException;
import java.lang.reflect.Type;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.cache.support.SimpleValueWrapper;

/** A cache on a filter. Its values stand for a table's rows, so one gets into it only by a load. */
final class FilteredContents extends CacheContents {
    FilteredContents(CacheParts parts) {
        super(parts);
    }

    @Override
    Codec<Object> codecOf(Type type) {
        return parts.valueCodecs().apply(type);
    }

    @Override
    @Nullable
    CompletableFuture<Optional<Object>> readThrough(CallersKey given, MethodRun run) {
        if (!prepareRead(given)) {
            return null;
        }
        try (FreshScope ignored = parts.callers().scopeOfRead()) {
            return parts.caches()
                    .withKey(
                            given, key -> readThrough(key, run, parts.settings().tolerateLag() != null));
        } catch (KeyTypeException misfit) {
            if (SpringKey.hasNull(given)) {
                return run.run();
            }
            throw misfit;
        }
    }

    @Override
    boolean admitsToBatch(CallersKey key) {
        return prepareRead(key);
    }

    @Override
    @Nullable
    FreshScope scopeOfRead() {
        return parts.callers().scopeOfRead();
    }

    @Override
    Optional<Object> entryOf(Optional<Object> row, MethodRun run) {
        return row;
    }

    @Override
    Optional<Object> rowOf(Optional<Object> entry) {
        return entry;
    }

    /** True if this thread may have any hit that the SDK gives at once. */
    boolean isPlainCaller() {
        return !parts.callers().seesOwnRows() && !parts.callers().needsFreshReads();
    }

    /** False if the caller must not use the cache. */
    private boolean prepareRead(CallersKey given) {
        Callers callers = parts.callers();
        if (callers.seesOwnRows()
                || (callers.mayWrite() && evictions.isWaiting(parts.caches().withKey(given, SpringKey::columns)))) {
            return false;
        }
        parts.statements().noteRead();
        return true;
    }

    /** @param trustsNotFound false if a cached value that says "not found" must first be confirmed by a fence */
    private CompletableFuture<Optional<Object>> readThrough(SpringKey key, MethodRun run, boolean trustsNotFound) {
        CallerLookup<Object> lookup = lookup(key, run).storeIf(run::mayStore);
        CompletableFuture<Optional<Object>> found = lookup.get(run::load);
        MissingRows missingRows = run.method().missingRows();
        CompletableFuture<Optional<Object>> own = run.answer();
        if (own != null && lookup.wasDenied()) {
            missingRows.learn(key, own);
        } else if (own != null) {
            evictUnlessCommitted(key);
        }
        return found.thenCompose(row -> {
            if (own == null
                    && !trustsNotFound
                    && row.filter(parts.missingAnswers()::saysNotFound).isPresent()) {
                try (FreshScope ignored = parts.caches().freshScope()) {
                    return readThrough(key, run, true);
                }
            }
            if (row.isPresent()) {
                return CompletableFuture.completedFuture(row);
            }
            return lookup.wasDenied() ? rejection(key, run) : requireNonNullElseGet(own, missingRows::remembered);
        });
    }

    private CompletableFuture<Optional<Object>> rejection(SpringKey key, MethodRun run) {
        MissingRows missingRows = run.method().missingRows();
        CompletableFuture<Optional<Object>> own = run.answer();
        if (own != null) {
            // A run that only tested the rejection may have failed, as when the database is down.
            return own.exceptionallyCompose(failure -> parts.missingAnswers().isNotFound(MethodRun.thrown(failure))
                    ? own
                    : requireNonNullElse(missingRows.rejection(key), own));
        }
        CompletableFuture<Optional<Object>> known = missingRows.rejection(key);
        if (known != null) {
            return known;
        }
        CompletableFuture<Optional<Object>> answer = lookup(key, run).uncached().get(run::run);
        missingRows.learn(key, answer);
        return answer;
    }

    @Override
    @Nullable
    ValueWrapper peek(CallersKey given, @Nullable Class<?> expected) {
        if (!prepareRead(given)) {
            return null;
        }
        CachedMethod loader = directLoader(false);
        try (FreshScope ignored = parts.callers().scopeOfRead()) {
            SdkCaches caches = parts.caches();
            return caches.withKey(
                            given,
                            key -> caches.lookup(key, loader.codec(), loader.ownEntries(), false)
                                    .getIfPresent())
                    .map(SimpleValueWrapper::new)
                    .orElse(null);
        }
    }
}
