package io.bloomgate.daemon.operate;

import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Layout;
import io.bloomgate.format.RedisPort;
import io.bloomgate.format.Reply;
import io.bloomgate.format.Script;
import io.bloomgate.format.ScriptCall;
import io.bloomgate.format.Shape;
import java.util.Arrays;
import java.util.List;

/** A copy of some partitions' bits from Redis. A partition that was being repaired or switched is left out. */
final class CopiedBits {
    /** Segments are split into pages, since the garbage collector can round a large array up to twice its size. */
    private static final int PAGE_BYTES = 16 << 10;

    private final Shape shape;
    private final int pagesPerSegment;
    private final byte[][] pages;
    private final boolean[] copied = new boolean[Layout.PARTITIONS];

    /** Reads one segment at a time, so that fences do not queue behind it. */
    CopiedBits(RedisPort redis, Layout layout, Shape shape, List<Integer> partitions) {
        this.shape = shape;
        this.pagesPerSegment = (shape.bits() / Byte.SIZE + PAGE_BYTES - 1) / PAGE_BYTES;
        this.pages = new byte[Layout.PARTITIONS * shape.segments() * pagesPerSegment][0];
        for (int partition : partitions) {
            copied[partition] = true;
            for (int segment = 0; segment < shape.segments(); segment++) {
                Reply reply = redis.run(new ScriptCall(Script.SNAPSHOT)
                                .key(layout.state(partition))
                                .key(layout.segment(partition, segment)))
                        .join();
                if (reply.outcome().equals("ok") && reply.text(3).equals(shape.text())) {
                    keep(firstPage(partition, segment), reply.bytes(4));
                } else {
                    copied[partition] = false;
                }
            }
        }
    }

    private void keep(int firstPage, byte[] bits) {
        for (int page = 0; page < pagesPerSegment && page * PAGE_BYTES < bits.length; page++) {
            pages[firstPage + page] =
                    Arrays.copyOfRange(bits, page * PAGE_BYTES, Math.min(bits.length, (page + 1) * PAGE_BYTES));
        }
    }

    boolean covers(int partition) {
        return copied[partition];
    }

    boolean mightContain(KeyHash key) {
        int firstPage = firstPage(key.partition(), shape.segment(key));
        for (int nth = 0; nth < shape.hashes(); nth++) {
            int bit = shape.bit(key, nth);
            byte[] page = pages[firstPage + bit / Byte.SIZE / PAGE_BYTES];
            int at = bit / Byte.SIZE % PAGE_BYTES;
            // Redis numbers bits from the most significant.
            if (at >= page.length || (page[at] & (0x80 >> (bit % Byte.SIZE))) == 0) {
                return false;
            }
        }
        return true;
    }

    private int firstPage(int partition, int segment) {
        return (partition * shape.segments() + segment) * pagesPerSegment;
    }
}
