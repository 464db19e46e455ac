package io.bloomgate.benchmark;

import static com.google.common.base.Preconditions.checkState;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.Unpooled;
import java.util.Optional;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import org.redisson.api.RBloomFilter;
import org.redisson.api.RBucket;
import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.ByteArrayCodec;
import org.redisson.client.codec.LongCodec;
import org.redisson.misc.Hash;

/** The usual recipe, on Redisson's defaults: cache get, Bloom filter, lock, double check, load, set. */
final class Recipe implements AutoCloseable {
    private static final String FILTER = "recipe:filter";
    private static final int SAMPLE = 1_000;

    final RBloomFilter<Long> filter;
    private final RedisPlace place;
    private final RedissonClient redisson;

    Recipe(RedisPlace place, Keys keys) {
        this.place = place;
        redisson = place.redisson();
        filter = newFilter(FILTER, keys.capacity());
        redisson.getBucket(filter.getName(), ByteArrayCodec.INSTANCE).set(bitsOf(keys));
        long found = filter.contains(
                LongStream.generate(keys::present).limit(SAMPLE).boxed().toList());
        long passed = filter.contains(
                LongStream.generate(keys::absent).limit(SAMPLE).boxed().toList());
        checkState(found == SAMPLE && passed < SAMPLE / 100, "Redisson does not read the uploaded bits as its own.");
    }

    RBloomFilter<Long> newFilter(String name, long capacity) {
        RBloomFilter<Long> created = redisson.getBloomFilter(place.key(name), LongCodec.INSTANCE);
        created.tryInit(capacity, Testbed.FALSE_POSITIVE_RATE);
        return created;
    }

    Posts cache(String name, Posts loader) {
        String prefix = place.key("recipe:" + name + ":");
        LongFunction<RBucket<byte[]>> entries = id -> redisson.getBucket(prefix + id, ByteArrayCodec.INSTANCE);
        Posts reads = id -> {
            RBucket<byte[]> entry = entries.apply(id);
            byte[] cached = entry.get();
            if (cached != null) {
                return Post.fromBytes(cached);
            }
            return filter.contains(id) ? loadUnderLock(entry, id, loader) : Optional.empty();
        };
        return reads.evicting(id -> entries.apply(id).delete());
    }

    private Optional<Post> loadUnderLock(RBucket<byte[]> entry, long id, Posts loader) throws Exception {
        RLock lock = redisson.getLock(entry.getName() + ":lock");
        lock.lock();
        try {
            byte[] cached = entry.get();
            if (cached != null) {
                return Post.fromBytes(cached);
            }
            Optional<Post> loaded = loader.get(id);
            entry.set(Post.toBytes(loaded), Posts.TTL);
            return loaded;
        } finally {
            lock.unlock();
        }
    }

    /** The bits that adding every key would set, which through Redisson would take minutes. */
    private byte[] bitsOf(Keys keys) {
        long size = filter.getSize();
        int hashes = filter.getHashIterations();
        byte[] bits = new byte[Math.toIntExact(size / Byte.SIZE + 1)];
        for (long row = 0; row < keys.rows(); row++) {
            long[] halves = Hash.hash128(
                    Unpooled.wrappedBuffer(Long.toString(Keys.id(row)).getBytes(UTF_8)));
            long sum = halves[0];
            for (int nth = 1; nth <= hashes; nth++) {
                long bit = (sum & Long.MAX_VALUE) % size;
                bits[(int) (bit / Byte.SIZE)] |= (byte) (0x80 >>> (bit % Byte.SIZE));
                sum += halves[nth % 2];
            }
        }
        return bits;
    }

    @Override
    public void close() {
        redisson.shutdown();
    }
}
