package io.bloomgate.daemon.redis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.net.HostAndPort;
import io.bloomgate.format.SentinelWatch;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.Redis;
import io.vertx.redis.client.RedisOptions;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import io.vertx.redis.client.impl.RedisURI;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Finds the primary through Redis's Sentinels, and tells when they name another. It belongs to one event loop. */
final class Sentinels {
    private final Vertx vertx;
    private final RedisOptions options;
    private final List<Sentinel> each;
    private final SentinelWatch watch;

    Sentinels(Vertx vertx, RedisOptions options, Runnable onSwitch) {
        this.vertx = vertx;
        this.options = options;
        each = options.getEndpoints().stream()
                .map(endpoint -> new Sentinel(new RedisURI(endpoint)))
                .toList();
        watch = new SentinelWatch(
                each, task -> vertx.setTimer(SentinelWatch.PAUSE.toMillis(), timer -> task.run()), onSwitch);
    }

    /**
     * The options for the next connection to the primary. It takes the login and database of the first Sentinel's URL.
     */
    Future<RedisOptions> primary() {
        RedisURI first = new RedisURI(options.getEndpoint());
        String database = first.select() == null ? "" : "/" + first.select();
        return Future.fromCompletionStage(watch.nextAddress())
                .map(address -> OneServer.options(options, first, address + database));
    }

    void close() {
        watch.stop();
        each.forEach(Sentinel::disconnect);
    }

    /**
     * A client of one Sentinel, which is replaced after a failure, since its pool would hand a hung connection out
     * again.
     */
    private final class Sentinel implements SentinelWatch.Sentinel {
        private final RedisURI uri;
        private @Nullable Redis client;

        Sentinel(RedisURI uri) {
            this.uri = uri;
        }

        @Override
        public CompletableFuture<HostAndPort> askForPrimary() {
            if (client == null) {
                String address = SlotMap.address(
                        uri.socketAddress().host(), uri.socketAddress().port());
                client = Redis.createClient(vertx, OneServer.options(options, uri, address));
            }
            return client.send(Request.cmd(Command.SENTINEL)
                            .arg("get-master-addr-by-name")
                            .arg(options.getMasterName()))
                    .timeout(ServerRoute.TIMEOUT_MILLIS, MILLISECONDS)
                    .map(this::address)
                    .onFailure(failure -> disconnect())
                    .toCompletionStage()
                    .toCompletableFuture();
        }

        private HostAndPort address(@Nullable Response answer) {
            if (answer == null) {
                throw new IllegalStateException("the Sentinel knows no primary by the name '" + options.getMasterName()
                        + "'. Check quarkus.redis.master-name.");
            }
            return HostAndPort.fromParts(answer.get(0).toString(), answer.get(1).toInteger());
        }

        void disconnect() {
            if (client != null) {
                client.close();
                client = null;
            }
        }
    }
}
