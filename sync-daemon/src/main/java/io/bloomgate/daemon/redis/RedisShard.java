package io.bloomgate.daemon.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import io.bloomgate.format.Layout;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * One Redis primary, or a Cluster's shard. It takes the commands that have no key to be routed by.
 *
 * @param name its name in messages
 */
public record RedisShard(String name, Predicate<byte[]> holds, Function<Request, CompletableFuture<Response>> server) {
    /**
     * Memory figures in bytes.
     *
     * @param limit {@code maxmemory}, which is zero if there is none
     * @param empty what the server takes with no data
     */
    public record Memory(long limit, long used, long empty, String policy) {
        /** True if that many bytes would fit in an otherwise empty server. */
        public boolean couldHold(long bytes) {
            return limit == 0 || empty + bytes <= limit;
        }
    }

    public long partitionsOf(Layout layout) {
        return IntStream.range(0, Layout.PARTITIONS)
                .filter(partition -> holds.test(layout.state(partition).getBytes(UTF_8)))
                .count();
    }

    /** From {@code INFO}, which managed services allow where they block {@code CONFIG}. */
    public CompletableFuture<Memory> memory() {
        return server.apply(Request.cmd(Command.INFO).arg("memory")).thenApply(info -> {
            Map<String, String> fields = new HashMap<>();
            info.toString()
                    .lines()
                    .map(Splitter.on(':').limit(2)::splitToList)
                    .filter(parts -> parts.size() == 2)
                    .forEach(parts -> fields.put(parts.get(0), parts.get(1)));
            return new Memory(
                    Long.parseLong(fields.getOrDefault("maxmemory", "0")),
                    Long.parseLong(fields.getOrDefault("used_memory", "0")),
                    Long.parseLong(fields.getOrDefault("used_memory_startup", "0")),
                    fields.getOrDefault("maxmemory_policy", "unknown"));
        });
    }

    /** One page of a {@code SCAN}. The cursor is 0 after the last page. */
    public record Page(String cursor, List<String> keys) {}

    public CompletableFuture<Page> scan(String cursor, String pattern, int count) {
        return server.apply(Request.cmd(Command.SCAN)
                        .arg(cursor)
                        .arg("MATCH")
                        .arg(pattern)
                        .arg("COUNT")
                        .arg(count))
                .thenApply(page -> new Page(
                        page.get(0).toString(),
                        page.get(1).stream().map(Response::toString).toList()));
    }

    /** The keys must share a hash tag. Completes with how many there were. */
    public CompletableFuture<Long> unlink(List<String> keys) {
        Request unlink = Request.cmd(Command.UNLINK);
        keys.forEach(unlink::arg);
        return server.apply(unlink).thenApply(Response::toLong);
    }
}
