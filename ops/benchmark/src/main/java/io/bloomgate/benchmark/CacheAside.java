package io.bloomgate.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.RedisClient;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import java.util.Optional;

/** Plain cache-aside on one shared Lettuce connection. It caches "not found" too. A hit is a bare GET. */
final class CacheAside implements AutoCloseable {
    private final RedisPlace place;
    private final RedisClient client;
    private final RedisCommands<byte[], byte[]> redis;

    CacheAside(RedisPlace place) {
        this.place = place;
        client = RedisClient.create(place.url());
        redis = client.connect(ByteArrayCodec.INSTANCE).sync();
    }

    Posts cache(String name, Posts loader) {
        String prefix = place.key("aside:" + name + ":");
        return id -> {
            byte[] key = (prefix + id).getBytes(UTF_8);
            byte[] cached = redis.get(key);
            if (cached != null) {
                return Post.fromBytes(cached);
            }
            Optional<Post> loaded = loader.get(id);
            redis.setex(key, Posts.TTL.toSeconds(), Post.toBytes(loaded));
            return loaded;
        };
    }

    @Override
    public void close() {
        client.shutdown();
    }
}
