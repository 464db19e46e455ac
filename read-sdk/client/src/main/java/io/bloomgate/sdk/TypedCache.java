package io.bloomgate.sdk;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Puts the user's types and threads in front of the {@link ReadPath}. */
final class TypedCache<K, V> implements GatedCache<K, V> {
    private static final Logger LOG = LoggerFactory.getLogger(TypedCache.class);

    private final ReadPath path;
    private final String name;
    private final Threads threads;
    private final Function<K, Key> toKey;
    private final Predicate<? super K> keyPredicate;
    private final Codec<V> codec;
    private final Loader<? super K, V> loader;
    private final @Nullable Consumer<? super K> onAbsent;

    TypedCache(
            ReadPath path,
            Threads threads,
            Function<K, Key> toKey,
            Predicate<? super K> keyPredicate,
            Codec<V> codec,
            Loader<? super K, V> loader,
            @Nullable Consumer<? super K> onAbsent) {
        this.path = path;
        this.name = path.settings.name();
        this.threads = threads;
        this.toKey = toKey;
        this.keyPredicate = keyPredicate;
        this.codec = codec;
        this.loader = loader;
        this.onAbsent = onAbsent;
    }

    @Override
    public Optional<V> get(K key) {
        if (!keyPredicate.test(requireNonNull(key, "key"))) {
            return Optional.empty();
        }
        Lookup lookup = new Lookup(key, true);
        while (true) {
            Optional<Value> found = await(lookup.fetch(Runnable::run), lookup.deadline);
            if (found.isEmpty()) {
                return Optional.empty();
            }
            Optional<V> decoded = lookup.decode(found.get());
            if (decoded.isPresent()) {
                return decoded;
            }
        }
    }

    @Override
    public CompletableFuture<Optional<V>> getAsync(K key) {
        if (!keyPredicate.test(requireNonNull(key, "key"))) {
            return CompletableFuture.completedFuture(Optional.empty());
        }
        return new Lookup(key, false).fetchAndDecode();
    }

    @Override
    public void invalidate(K key) {
        CompletableFuture<Object> done = threads.newResult();
        path.entries.invalidate(toKey.apply(requireNonNull(key, "key"))).whenComplete((reply, failure) -> {
            if (failure == null) {
                done.complete(reply);
            } else if (failure.getCause() instanceof KeyTypeException misfit) {
                done.completeExceptionally(misfit);
            } else {
                done.completeExceptionally(new BloomgateException(
                        "Redis did not confirm an invalidation in cache '" + name + "'.", failure));
            }
        });
        await(done, newDeadline());
    }

    private long newDeadline() {
        return threads.nanos() + path.settings.deadline().toNanos();
    }

    private <T> T await(Future<T> future, long deadline) {
        try {
            return future.get(deadline - threads.nanos(), NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new BloomgateException("Interrupted while waiting for cache '" + name + "'.", e);
        } catch (TimeoutException e) {
            throw new DeadlineException(path.settings);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof BloomgateException known
                    ? known
                    : new BloomgateException("Cache '" + name + "' failed.", e.getCause());
        }
    }

    /** One caller's request. It takes a second {@link Call} if the cached value does not decode. */
    private final class Lookup {
        private final Key bytes;
        private final Load load;
        private final long deadline = newDeadline();
        private String unreadableLabel = Value.UNLABELLED;

        Lookup(K key, boolean callerBlocks) {
            bytes = toKey.apply(key);
            Consumer<? super K> callback = onAbsent;
            Runnable reportAbsent = callback == null ? null : () -> callback.accept(key);
            load = new ThreadLoad(threads, name, bytes.spelling(), () -> loadEncoded(key), reportAbsent, callerBlocks);
        }

        private Optional<byte[]> loadEncoded(K key) throws Exception {
            Optional<V> row = requireNonNull(loader.load(key), "A loader must return an Optional, not null.");
            try {
                return row.isPresent() ? Optional.of(codec.encode(row.get())) : Optional.empty();
            } catch (Exception e) {
                throw new BloomgateException("Cache '" + name + "' cannot encode its value: " + e.getMessage(), e);
            }
        }

        CompletableFuture<Optional<Value>> fetch(Executor completeOn) {
            CompletableFuture<Optional<Value>> found = threads.newResult();
            path.get(bytes, load, deadline, unreadableLabel)
                    .whenCompleteAsync(
                            (value, failure) -> {
                                if (failure == null) {
                                    found.complete(value);
                                } else {
                                    found.completeExceptionally(failure);
                                }
                            },
                            completeOn);
            return found;
        }

        CompletableFuture<Optional<V>> fetchAndDecode() {
            return fetch(threads.callbacks()).thenCompose(found -> {
                Optional<V> decoded = found.flatMap(this::decode);
                return found.isPresent() && decoded.isEmpty()
                        ? fetchAndDecode()
                        : CompletableFuture.completedFuture(decoded);
            });
        }

        /** Empty if a cached value does not decode, in which case the next fetch passes over it. */
        Optional<V> decode(Value value) {
            try {
                return Optional.of(codec.decode(value.bytes()));
            } catch (Exception e) {
                if (value.label().equals(Value.UNLABELLED)) {
                    throw new BloomgateException(
                            "Cache '" + name + "' cannot decode what it has just encoded: " + e.getMessage(), e);
                }
                LOG.debug("Cache '{}' replaces a value that does not decode.", name, e);
                unreadableLabel = value.label();
                return Optional.empty();
            }
        }
    }
}
