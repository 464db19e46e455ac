package io.bloomgate.daemon.redis;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.redis.client.RedisOptions;
import io.vertx.redis.client.impl.RedisURI;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OneServerTest {
    @ParameterizedTest
    @ValueSource(strings = {"", ":secret@", "svc:se%40cret@", "svc%7Cprod:secret@", "svc%40corp:secret@"})
    void theLoginIsKept(String userInfo) {
        RedisURI seed = new RedisURI("redis://" + userInfo + "127.0.0.1:7000");

        RedisURI node = new RedisURI(
                OneServer.options(new RedisOptions(), seed, "127.0.0.1:7001").getEndpoint());

        assertThat(node.user()).isEqualTo(seed.user());
        assertThat(node.password()).isEqualTo(seed.password());
        assertThat(node.socketAddress().port()).isEqualTo(7001);
    }
}
