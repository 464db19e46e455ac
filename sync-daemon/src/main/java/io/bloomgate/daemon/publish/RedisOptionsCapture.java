package io.bloomgate.daemon.publish;

import io.quarkus.redis.client.RedisOptionsCustomizer;
import io.vertx.mutiny.redis.client.Redis;
import io.vertx.redis.client.RedisOptions;
import jakarta.enterprise.inject.Instance;
import jakarta.inject.Singleton;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Gets at the options that Quarkus makes of {@code quarkus.redis.*}. The daemon makes clients of its own from them,
 * because the managed client's pool hands a hung connection out again.
 */
@Singleton
public class RedisOptionsCapture implements RedisOptionsCustomizer {
    private final Instance<Redis> managedClient;
    private @Nullable RedisOptions captured;

    RedisOptionsCapture(Instance<Redis> managedClient) {
        this.managedClient = managedClient;
    }

    @Override
    public void customize(String clientName, RedisOptions options) {
        captured = options;
    }

    public RedisOptions options() {
        managedClient.get().getDelegate();
        return Objects.requireNonNull(captured);
    }
}
