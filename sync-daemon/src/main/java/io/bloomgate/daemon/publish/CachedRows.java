package io.bloomgate.daemon.publish;

import static com.google.common.base.Preconditions.checkState;

import io.bloomgate.daemon.redis.Replies;
import io.bloomgate.format.Reply;
import io.bloomgate.format.Script;
import io.bloomgate.format.ScriptCall;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Finds which of a filter's rows Redis holds, so that only those of a large transaction's keys need be evicted.
 *
 * <p>A {@code SCAN} finds each key that exists all the while. So it must begin after the write that deferred the
 * evictions: a row that is made after that write treats its key as recently changed, and is right. What it finds holds
 * only for the server that it ran on, so each write that relies on it names that server.
 */
final class CachedRows {
    /** With one bit set for each row, one key in 32 is evicted in vain. */
    private static final int BITS_PER_ROW = 32;

    private static final int MAX_ROWS = 1 << 22;
    private static final int DIGITS = 8;

    private final Storage storage;
    private final Map<Integer, String> serverOfPartition = new HashMap<>();
    private final Map<String, Integer> partitionOnServer = new HashMap<>();
    private final long keysInRedis;
    private final int bits;
    private final BitSet found = new BitSet();

    private CachedRows(Storage storage, List<Reply> replies) {
        this.storage = storage;
        long keys = 0;
        for (int nth = 0; nth < replies.size(); nth++) {
            int partition = storage.partitions().get(nth);
            String server = replies.get(nth).text(1);
            serverOfPartition.put(partition, server);
            if (partitionOnServer.putIfAbsent(server, partition) == null) {
                keys += Long.parseLong(replies.get(nth).text(2));
            }
        }
        keysInRedis = keys;
        bits = BITS_PER_ROW * (int) Math.min(keys + 1, MAX_ROWS);
    }

    /** Learns which servers hold the filter, and how many keys they have. */
    static CompletableFuture<CachedRows> count(Storage storage) {
        return Replies.all(storage.partitions().stream()
                        .map(partition -> storage.redis().run(call(storage, partition)))
                        .toList())
                .thenApply(replies -> new CachedRows(storage, replies));
    }

    private static ScriptCall call(Storage storage, int partition) {
        return new ScriptCall(Script.ROWS).key(storage.layout().unusedRow(partition));
    }

    /** A scan goes through all of these, whatever they belong to. */
    long keysInRedis() {
        return keysInRedis;
    }

    /** Reads one page at a time, so that fences do not queue behind it. Fails if a server is replaced meanwhile. */
    CompletableFuture<?> scan() {
        CompletableFuture<?> done = CompletableFuture.completedFuture(null);
        for (int partition : partitionOnServer.values()) {
            done = done.thenCompose(earlier -> {
                CompletableFuture<Void> ended = new CompletableFuture<>();
                scan(partition, "0", ended);
                return ended;
            });
        }
        return done;
    }

    private void scan(int partition, String cursor, CompletableFuture<Void> ended) {
        storage.redis()
                .run(call(storage, partition).arg(cursor).arg(storage.layout().rowsPattern()))
                .thenAccept(page -> {
                    checkState(page.text(1).equals(serverOf(partition)), "Another server holds the partition.");
                    String hashes = page.text(4);
                    for (int at = 0; at < hashes.length(); at += DIGITS) {
                        found.set(Math.floorMod(HexFormat.fromHexDigits(hashes, at, at + DIGITS), bits));
                    }
                    if (page.text(3).equals("0")) {
                        ended.complete(null);
                    } else {
                        scan(partition, page.text(3), ended);
                    }
                })
                .whenComplete((taken, failure) -> {
                    if (failure != null) {
                        ended.completeExceptionally(failure);
                    }
                });
    }

    String serverOf(int partition) {
        return serverOfPartition.getOrDefault(partition, "-");
    }

    /** {@code first}: the first half of a key's hash. */
    boolean mayHave(long first) {
        return found.get(Math.floorMod((int) (first >>> Integer.SIZE), bits));
    }
}
