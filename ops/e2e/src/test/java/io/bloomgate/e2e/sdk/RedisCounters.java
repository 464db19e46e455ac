package io.bloomgate.e2e.sdk;

import io.bloomgate.testkit.RedisServer;
import java.util.regex.Pattern;

/** What the server says it has been asked. */
final class RedisCounters {
    private static final Pattern REQUESTS = Pattern.compile("cmdstat_(?:evalsha|eval|publish):calls=(\\d+)");

    private RedisCounters() {}

    /** Scripts and messages, which are all that a call sends but for direct reads. */
    static long requests(RedisServer redis) {
        return REQUESTS.matcher(redis.commands().info("commandstats"))
                .results()
                .mapToLong(match -> Long.parseLong(match.group(1)))
                .sum();
    }

    /** Bits that readers have asked Redis for. The daemon asks for none. */
    static long probesDuring(RedisServer redis, Runnable work) {
        long before = calls(redis, "getbit");
        work.run();
        return calls(redis, "getbit") - before;
    }

    /** Also counts those that scripts make. */
    static long calls(RedisServer redis, String command) {
        return Pattern.compile("cmdstat_" + command + ":calls=(\\d+)")
                .matcher(redis.commands().info("commandstats"))
                .results()
                .mapToLong(match -> Long.parseLong(match.group(1)))
                .sum();
    }

    /** With direct reads. Only for a cache with no filter, whose scripts make no {@code HMGET} of their own. */
    static long plainRequestsDuring(RedisServer redis, Runnable work) {
        long before = calls(redis, "hmget");
        return requestsDuring(redis, work) + calls(redis, "hmget") - before;
    }

    /** For an exact count on a filter, whose cache also asks for fences in the background. */
    static long scriptsDuring(RedisServer redis, Runnable work) {
        long before = calls(redis, "eval") + calls(redis, "evalsha");
        work.run();
        return calls(redis, "eval") + calls(redis, "evalsha") - before;
    }

    static long requestsDuring(RedisServer redis, Runnable work) {
        long before = requests(redis);
        work.run();
        return requests(redis) - before;
    }
}
