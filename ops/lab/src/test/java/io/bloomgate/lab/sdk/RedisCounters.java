package io.bloomgate.lab.sdk;

import io.bloomgate.lab.RedisServer;
import java.util.regex.Pattern;

/** What the server says it has been asked. */
final class RedisCounters {
    private static final Pattern REQUESTS = Pattern.compile("cmdstat_(?:evalsha|eval|publish):calls=(\\d+)");

    private RedisCounters() {}

    /** Scripts and messages, which are all that a call sends. */
    static long requests(RedisServer redis) {
        return REQUESTS.matcher(redis.commands().info("commandstats"))
                .results()
                .mapToLong(match -> Long.parseLong(match.group(1)))
                .sum();
    }

    static long requestsDuring(RedisServer redis, Runnable work) {
        long before = requests(redis);
        work.run();
        return requests(redis) - before;
    }
}
