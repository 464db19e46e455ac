package io.bloomgate.daemon;

import com.google.common.base.Suppliers;
import io.bloomgate.daemon.config.DatabaseUrl;
import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.config.Settings;
import io.bloomgate.daemon.redis.RedisLink;
import io.bloomgate.daemon.redis.RedisOptionsCapture;
import io.bloomgate.daemon.source.server.Database;
import io.vertx.core.Vertx;
import io.vertx.redis.client.RedisClientType;
import io.vertx.redis.client.impl.RedisURI;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import javax.sql.DataSource;
import org.eclipse.microprofile.config.Config;

/** The databases, the Redis and the filters that the configuration names. Making it connects to nothing. */
@Singleton
public class Deployment {
    public final Settings settings;
    public final List<Database> databases;
    /** The filters at the start. {@link Daemon#running} has those since the last reload. */
    public final List<FilterSpec> specs;

    private final Vertx vertx;
    private final RedisOptionsCapture redisOptions;
    private final Supplier<String> redisAddress;

    Deployment(Settings settings, Config config, DataSource dataSource, Vertx vertx, RedisOptionsCapture redisOptions) {
        DatabaseUrl url = new DatabaseUrl(config);
        this.settings = settings;
        this.databases = Database.all(dataSource, url, settings);
        this.specs = FilterSpec.all(settings, url);
        this.vertx = vertx;
        this.redisOptions = redisOptions;
        this.redisAddress = Suppliers.memoize(() -> redisOptions.options().getEndpoints().stream()
                .map(endpoint -> new RedisURI(endpoint).socketAddress().toString())
                .collect(Collectors.joining(", ")));
    }

    public RedisLink connectToRedis() {
        return new RedisLink(vertx, redisOptions.options(), settings.keyPrefix());
    }

    /** Redis's hosts and ports, with no user or password. */
    public String redisAddress() {
        return redisAddress.get();
    }

    boolean expectsCluster() {
        return redisOptions.options().getType() == RedisClientType.CLUSTER;
    }
}
