package io.bloomgate.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.alicp.jetcache.Cache;
import com.alicp.jetcache.CacheValueHolder;
import com.alicp.jetcache.MultiLevelCacheBuilder;
import com.alicp.jetcache.SimpleCacheManager;
import com.alicp.jetcache.anno.CacheConsts;
import com.alicp.jetcache.embedded.CaffeineCacheBuilder;
import com.alicp.jetcache.redis.lettuce.JetCacheCodec;
import com.alicp.jetcache.redis.lettuce.RedisLettuceCacheBuilder;
import com.alicp.jetcache.support.BroadcastManager;
import com.alicp.jetcache.support.CacheMessage;
import com.alicp.jetcache.support.CacheNotifyMonitor;
import com.google.common.primitives.Bytes;
import com.google.common.primitives.Longs;
import io.bloomgate.sdk.BatchLoader;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.function.LongFunction;

/** JetCache with Caffeine before Redis, and penetration protection. */
final class TwoLevelJetCache implements AutoCloseable {
    /** About as many of these values as Bloomgate's near cache holds. */
    private static final int LOCAL_ENTRIES = 80_000;

    final LongAdder redisHits = new LongAdder();
    private final RedisPlace place;
    private final RedisClient client;

    TwoLevelJetCache(RedisPlace place) {
        this.place = place;
        client = RedisClient.create(place.url());
        client.setOptions(ClientOptions.builder()
                .disconnectedBehavior(ClientOptions.DisconnectedBehavior.REJECT_COMMANDS)
                .build());
    }

    /** Holds bytes, so that each caller decodes a copy of its own, as with Bloomgate. */
    Posts cache(String name, Posts loader) {
        LongFunction<byte[]> cache = ofBytes(name, id -> unchecked(() -> Post.toBytes(loader.get(id))));
        return id -> Post.fromBytes(cache.apply(id));
    }

    LongFunction<byte[]> ofBytes(String name, Function<Long, byte[]> load) {
        Cache<Long, byte[]> cache = levels(name, Function.identity(), Function.identity());
        return id -> cache.computeIfAbsent(id, load);
    }

    /** Only for rows that exist. All callers get the same objects. */
    BatchLoader<Long, Post> batchCache(String name, BatchLoader<Long, Post> loader) {
        Cache<Long, Post> cache = levels(
                name,
                post -> unchecked(() -> Post.CODEC.encode(post)),
                bytes -> unchecked(() -> Post.CODEC.decode(bytes)));
        return ids -> {
            Map<Long, Post> found = cache.getAll(ids);
            if (found.size() < ids.size()) {
                found = loader.load(ids);
                cache.putAll(found);
            }
            return found;
        };
    }

    /** As JetCache is mostly used: all callers get the same object. */
    Posts sharingCache(String name, Posts loader) {
        return loading(sharedLevels(name), loader);
    }

    /** The same with what {@code syncLocal} installs: each put and removal evicts the key in the other processes. */
    Posts broadcastingCache(String name, Posts loader) {
        Cache<Long, Optional<Post>> cache = sharedLevels(name);
        SimpleCacheManager manager = new SimpleCacheManager();
        manager.putCache(name, cache);
        BroadcastManager broadcasts = RedisLettuceCacheBuilder.createRedisLettuceCacheBuilder()
                .redisClient(client)
                .pubSubConnection(client.connectPubSub(new JetCacheCodec()))
                .broadcastChannel(place.key("jetcache:" + name))
                .valueEncoder(message -> encode((CacheMessage) message))
                .valueDecoder(bytes -> decode(name, bytes))
                .createBroadcastManager(manager);
        broadcasts.startSubscribe();
        manager.putBroadcastManager(broadcasts);
        cache.config().getMonitors().add(new CacheNotifyMonitor(manager, name));
        return loading(cache, loader);
    }

    /** Only the key and the sender, which costs JetCache far less than its default of Java serialization. */
    private static byte[] encode(CacheMessage message) {
        return Bytes.concat(
                Longs.toByteArray((Long) message.getKeys()[0]),
                message.getSourceId().getBytes(UTF_8));
    }

    private static CacheMessage decode(String cacheName, byte[] bytes) {
        CacheMessage message = new CacheMessage();
        message.setArea(CacheConsts.DEFAULT_AREA);
        message.setCacheName(cacheName);
        message.setKeys(new Object[] {Longs.fromByteArray(bytes)});
        message.setSourceId(new String(bytes, Long.BYTES, bytes.length - Long.BYTES, UTF_8));
        return message;
    }

    private Cache<Long, Optional<Post>> sharedLevels(String name) {
        return levels(
                name, post -> unchecked(() -> Post.toBytes(post)), bytes -> unchecked(() -> Post.fromBytes(bytes)));
    }

    private static Posts loading(Cache<Long, Optional<Post>> cache, Posts loader) {
        Function<Long, Optional<Post>> load = id -> unchecked(() -> loader.get(id));
        Posts reads = id -> cache.computeIfAbsent(id, load);
        return reads.evicting(cache::remove);
    }

    @SuppressWarnings("unchecked") // JetCache's encoders take and give Object.
    private <V> Cache<Long, V> levels(String name, Function<V, byte[]> encode, Function<byte[], V> decode) {
        long ttl = Posts.TTL.toSeconds();
        Cache<Long, V> local = CaffeineCacheBuilder.createCaffeineCacheBuilder()
                .limit(LOCAL_ENTRIES)
                .expireAfterWrite(ttl, TimeUnit.SECONDS)
                .buildCache();
        Cache<Long, V> remote = RedisLettuceCacheBuilder.createRedisLettuceCacheBuilder()
                .redisClient(client)
                .keyPrefix(place.key("jetcache:" + name + ":"))
                .valueEncoder(value -> {
                    CacheValueHolder<V> holder = (CacheValueHolder<V>) value;
                    return Bytes.concat(Longs.toByteArray(holder.getExpireTime()), encode.apply(holder.getValue()));
                })
                .valueDecoder(bytes -> {
                    redisHits.increment();
                    return new CacheValueHolder<>(
                            decode.apply(Arrays.copyOfRange(bytes, Long.BYTES, bytes.length)),
                            Longs.fromByteArray(bytes) - System.currentTimeMillis());
                })
                .expireAfterWrite(ttl, TimeUnit.SECONDS)
                .buildCache();
        return MultiLevelCacheBuilder.createMultiLevelCacheBuilder()
                .addCache(local, remote)
                .cachePenetrateProtect(true)
                .expireAfterWrite(ttl, TimeUnit.SECONDS)
                .buildCache();
    }

    static <T> T unchecked(Callable<T> work) {
        try {
            return work.call();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void close() {
        client.shutdown();
    }
}
