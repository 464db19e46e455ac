package io.bloomgate.benchmark;

import static java.util.Objects.requireNonNull;

import java.util.Optional;
import org.springframework.cache.Cache;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.serializer.Jackson2JsonRedisSerializer;
import org.springframework.data.redis.serializer.RedisSerializationContext.SerializationPair;

/** Spring Data Redis's cache, called as {@code @Cacheable} calls it. It caches "not found" too. */
final class SpringDataCache {
    /** Values are JSON, as with the other contenders. */
    static final RedisCacheConfiguration DEFAULTS = RedisCacheConfiguration.defaultCacheConfig()
            .entryTtl(Posts.TTL)
            .serializeValuesWith(SerializationPair.fromSerializer(new Jackson2JsonRedisSerializer<>(Post.class)));

    private SpringDataCache() {}

    /** Its connection lasts as long as the process. */
    static Posts connect(RedisPlace place, Posts loader) {
        var connections = new LettuceConnectionFactory(LettuceConnectionFactory.createRedisConfiguration(place.uri()));
        connections.start();
        Cache cache = requireNonNull(RedisCacheManager.builder(connections)
                .cacheDefaults(DEFAULTS)
                .build()
                .getCache(place.key("spring-data")));
        Posts reads = id -> {
            Cache.ValueWrapper cached = cache.get(id);
            if (cached != null) {
                return Optional.ofNullable((Post) cached.get());
            }
            Optional<Post> loaded = loader.get(id);
            cache.put(id, loaded.orElse(null));
            return loaded;
        };
        return reads.evicting(cache::evict);
    }
}
