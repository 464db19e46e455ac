package io.bloomgate.testkit;

import java.io.Closeable;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** One Redis, a Sentinel with its servers, or a Cluster. */
public interface RedisDeployment extends Closeable {
    /** What a service gives to the SDK. */
    String url();

    /** What a daemon needs in its configuration. */
    Map<String, String> daemonSettings();

    /** The servers that take writes now. Between them they hold all keys. */
    List<RedisServer> primaries();

    /** The primary that has this key, if any. Asks with KEYS, which a node of a Cluster does not redirect. */
    default Optional<RedisServer> holderOf(String key) {
        return primaries().stream()
                .filter(server -> !server.commands().keys(key).isEmpty())
                .findFirst();
    }

    @Override
    void close();
}
