package io.bloomgate.benchmark;

import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.Optional;
import org.redisson.api.RLocalCachedMap;
import org.redisson.api.options.LocalCachedMapOptions;
import org.redisson.client.codec.BaseCodec;
import org.redisson.client.codec.LongCodec;
import org.redisson.client.protocol.Decoder;
import org.redisson.client.protocol.Encoder;
import org.redisson.codec.CompositeCodec;

/**
 * Redisson's local cached map, in its fastest form: the local map has no limit and is keyed by the object. All callers
 * get the same value, and "not found" is cached as one. It has no {@code MapLoader}, which would lock each key in
 * Redis.
 */
final class RedissonLocalMap {
    private static final class Json extends BaseCodec {
        @Override
        public Decoder<Object> getValueDecoder() {
            return (buffer, state) -> Post.fromBytes(ByteBufUtil.getBytes(buffer));
        }

        @Override
        public Encoder getValueEncoder() {
            return post -> Unpooled.wrappedBuffer(Post.toBytes(((Optional<?>) post).map(Post.class::cast)));
        }
    }

    private RedissonLocalMap() {}

    /** Its connections last as long as the process. */
    static Posts connect(RedisPlace place, Posts loader) {
        RLocalCachedMap<Long, Optional<Post>> map = place.redisson()
                .getLocalCachedMap(LocalCachedMapOptions.<Long, Optional<Post>>name(place.key("local-map"))
                        .codec(new CompositeCodec(LongCodec.INSTANCE, new Json()))
                        .useObjectAsCacheKey(true)
                        .syncStrategy(LocalCachedMapOptions.SyncStrategy.INVALIDATE)
                        .reconnectionStrategy(LocalCachedMapOptions.ReconnectionStrategy.CLEAR));
        Posts reads = id -> {
            Optional<Post> cached = map.get(id);
            if (cached != null) {
                return cached;
            }
            Optional<Post> loaded = loader.get(id);
            map.fastPutIfAbsent(id, loaded);
            return loaded;
        };
        return reads.evicting(id -> map.fastRemove(id));
    }
}
