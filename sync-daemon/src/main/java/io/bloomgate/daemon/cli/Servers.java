package io.bloomgate.daemon.cli;

import io.bloomgate.daemon.Daemon;
import io.bloomgate.daemon.check.Check;
import io.bloomgate.daemon.publish.RedisLink;
import io.bloomgate.daemon.publish.RedisOptionsCapture;
import io.vertx.core.Vertx;
import jakarta.inject.Provider;
import jakarta.inject.Singleton;

/** What a command can have of Quarkus. Nothing is made until it is asked for. */
@Singleton
record Servers(Provider<Daemon> daemon, Provider<Check> check, Vertx vertx, RedisOptionsCapture redisOptions) {
    RedisLink connectToRedis(String keyPrefix) {
        return new RedisLink(vertx, redisOptions.options(), keyPrefix);
    }
}
