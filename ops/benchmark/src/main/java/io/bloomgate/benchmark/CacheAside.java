package io.bloomgate.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.bloomgate.sdk.BatchLoader;
import io.lettuce.core.RedisClient;
import io.lettuce.core.api.async.RedisAsyncCommands;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;

/** Plain cache-aside on one shared Lettuce connection. It caches "not found" too. A hit is a bare GET. */
final class CacheAside implements AutoCloseable {
    private final RedisPlace place;
    private final RedisClient client;
    private final RedisCommands<byte[], byte[]> redis;
    private final RedisAsyncCommands<byte[], byte[]> pipeline;

    CacheAside(RedisPlace place) {
        this.place = place;
        client = RedisClient.create(place.url());
        var connection = client.connect(ByteArrayCodec.INSTANCE);
        redis = connection.sync();
        pipeline = connection.async();
    }

    Posts cache(String name, Posts loader) {
        return cache(name, Posts.TTL, loader);
    }

    Posts cache(String name, Duration ttl, Posts loader) {
        String prefix = place.key("aside:" + name + ":");
        return id -> {
            byte[] key = (prefix + id).getBytes(UTF_8);
            byte[] cached = redis.get(key);
            if (cached != null) {
                return Post.fromBytes(cached);
            }
            Optional<Post> loaded = loader.get(id);
            redis.setex(key, ttl.toSeconds(), Post.toBytes(loaded));
            return loaded;
        };
    }

    /** One MGET, one load of the keys that missed, and a pipeline of SETEX. */
    BatchLoader<Long, Post> batchCache(String name, BatchLoader<Long, Post> loader) {
        String prefix = place.key("aside:" + name + ":");
        return ids -> {
            var cached = redis.mget(ids.stream()
                            .map(id -> (prefix + id).getBytes(UTF_8))
                            .toArray(byte[][]::new))
                    .iterator();
            Map<Long, Post> found = new HashMap<>();
            Set<Long> missed = new HashSet<>();
            for (Long id : ids) {
                var entry = cached.next();
                if (entry.hasValue()) {
                    Post.fromBytes(entry.getValue()).ifPresent(post -> found.put(id, post));
                } else {
                    missed.add(id);
                }
            }
            found.putAll(missed.isEmpty() ? Map.of() : loader.load(missed));
            Future<String> last = CompletableFuture.completedFuture("");
            for (Long id : missed) {
                byte[] value = Post.toBytes(Optional.ofNullable(found.get(id)));
                last = pipeline.setex((prefix + id).getBytes(UTF_8), Posts.TTL.toSeconds(), value);
            }
            last.get();
            return found;
        };
    }

    @Override
    public void close() {
        client.shutdown();
    }
}
