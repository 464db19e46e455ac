package io.bloomgate.benchmark;

import io.bloomgate.sdk.Bloomgate;
import io.lettuce.core.RedisURI;
import java.io.Serializable;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/** A Redis, and the prefix of every key that the benchmark and its peers write there. The URL may hold a password. */
record RedisPlace(String url, String prefix) implements Serializable {
    RedisURI uri() {
        return RedisURI.create(url);
    }

    Bloomgate.Builder gate() {
        return Bloomgate.builder(url).keyPrefix(prefix);
    }

    /** With Redisson's defaults. The caller shuts it down. */
    RedissonClient redisson() {
        Config config = new Config();
        config.useSingleServer().setAddress(url).setDatabase(uri().getDatabase());
        return Redisson.create(config);
    }

    String key(String name) {
        return prefix + ":" + name;
    }
}
