package io.bloomgate.spring;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Strings;
import com.google.common.net.HostAndPort;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SslOptions;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;
import org.springframework.core.env.Environment;

/** Reads {@code spring.data.redis} as Boot does. Boot's own class for it has moved in 4, and needs Spring Data. */
final class RedisSettings {
    private static final String PREFIX = "spring.data.redis.";

    private final Binder binder;
    private final @Nullable ServiceConnection service;
    private final @Nullable URI url;

    /** @param service takes the place of the properties that say where Redis is */
    RedisSettings(Environment environment, @Nullable ServiceConnection service) {
        this.service = service;
        binder = service == null
                ? Binder.get(environment)
                : new Binder(new MapConfigurationPropertySource(service.properties()));
        String given = text("url");
        url = given == null ? null : parse(given);
    }

    SslOptions sslOptions(BeanFactory beans) {
        String name = text("ssl.bundle");
        Object bundle =
                service != null ? service.sslBundle() : name == null ? null : SslBundleOptions.named(name, beans);
        return bundle == null ? SslOptions.create() : SslBundleOptions.of(bundle);
    }

    private static URI parse(String given) {
        try {
            URI parsed = new URI(given);
            if (parsed.getHost() != null && given.matches("rediss?://([^/?#@]*@)?[^/?#@]+(/\\d*)?(\\?[^@]*)?")) {
                return parsed;
            }
        } catch (URISyntaxException repeatsThePassword) {
            // Refused below.
        }
        throw new IllegalArgumentException(PREFIX + "url is malformed. Write it as redis[s]://[[user]:password@]host"
                + "[:port][/database], and percent-encode special characters in the password.");
    }

    /** One URI, or one for each listed node of a Cluster. */
    List<RedisURI> uris() {
        String master = text("sentinel.master");
        if (master != null) {
            List<HostAndPort> sentinels = nodes("sentinel.nodes");
            checkArgument(!sentinels.isEmpty(), "%ssentinel.nodes is not set.", PREFIX);
            RedisURI.Builder primary = RedisURI.builder().withSentinelMasterId(master);
            for (HostAndPort node : sentinels) {
                RedisURI.Builder sentinel = at(node, RedisURI.DEFAULT_SENTINEL_PORT);
                primary.withSentinel(signIn(sentinel, text("sentinel.username"), text("sentinel.password"))
                        .build());
            }
            return List.of(finish(primary.withDatabase(database())));
        }
        List<HostAndPort> cluster = nodes("cluster.nodes");
        if (!cluster.isEmpty()) {
            return cluster.stream()
                    .map(node -> finish(at(node, RedisURI.DEFAULT_REDIS_PORT)))
                    .toList();
        }
        String host = url != null ? url.getHost() : Objects.requireNonNullElse(text("host"), "localhost");
        int port = url != null ? url.getPort() : value("port", Integer.class, -1);
        return List.of(finish(RedisURI.Builder.redis(host, port < 0 ? RedisURI.DEFAULT_REDIS_PORT : port)
                .withDatabase(database())));
    }

    private static RedisURI.Builder at(HostAndPort node, int defaultPort) {
        return RedisURI.Builder.redis(node.getHost(), node.getPortOrDefault(defaultPort));
    }

    private RedisURI finish(RedisURI.Builder server) {
        String clientName = text("client-name");
        if (clientName != null) {
            server.withClientName(clientName);
        }
        // Boot 3.0 has "ssl", and later versions "ssl.enabled".
        server.withSsl(value("ssl", Boolean.class, false)
                || value("ssl.enabled", Boolean.class, text("ssl.bundle") != null)
                || (url != null && url.getScheme().equals("rediss")));
        if (url == null || url.getUserInfo() == null) {
            return signIn(server, text("username"), text("password")).build();
        }
        String account = url.getUserInfo();
        int colon = account.indexOf(':');
        return signIn(server, colon > 0 ? account.substring(0, colon) : null, account.substring(colon + 1))
                .build();
    }

    private static RedisURI.Builder signIn(RedisURI.Builder server, @Nullable String user, @Nullable String password) {
        if (password == null) {
            return server;
        }
        return user == null ? server.withPassword(password.toCharArray()) : server.withAuthentication(user, password);
    }

    private int database() {
        return url != null && url.getPath().length() > 1
                ? Integer.parseInt(url.getPath().substring(1))
                : value("database", Integer.class, 0);
    }

    private List<HostAndPort> nodes(String name) {
        return binder.bind(PREFIX + name, Bindable.listOf(String.class)).orElse(List.of()).stream()
                .map(HostAndPort::fromString)
                .toList();
    }

    private @Nullable String text(String name) {
        return Strings.emptyToNull(value(name, String.class, ""));
    }

    private <T> T value(String name, Class<T> type, T otherwise) {
        return binder.bind(PREFIX + name, type).orElse(otherwise);
    }
}
