package io.bloomgate.spring;

import static java.util.stream.Collectors.joining;

import com.google.common.net.HostAndPort;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.util.ClassUtils;

/**
 * The Redis that Docker Compose or Testcontainers has started for the application. Boot has described it by two
 * interfaces of one shape, and 3.0 by none, so it is read by the names of its properties.
 *
 * @param properties as {@code spring.data.redis} would have them
 */
record ServiceConnection(
        Map<String, Object> properties, @Nullable Object sslBundle) {
    private static final String PREFIX = "spring.data.redis.";
    private static final List<String> INTERFACES = List.of(
            "org.springframework.boot.autoconfigure.data.redis.RedisConnectionDetails",
            "org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails");

    /** Null if there is none. */
    static @Nullable ServiceConnection of(ListableBeanFactory beans) {
        return INTERFACES.stream()
                .filter(name -> ClassUtils.isPresent(name, null))
                .map(name -> beans.getBeanProvider(ClassUtils.resolveClassName(name, null))
                        .getIfUnique())
                // With no service, Boot makes one from the properties, which leaves some of them out.
                .filter(details ->
                        details != null && !details.getClass().getSimpleName().startsWith("Properties"))
                .map(ServiceConnection::read)
                .findFirst()
                .orElse(null);
    }

    private static ServiceConnection read(Object details) {
        Map<String, Object> properties = new HashMap<>();
        for (String path : List.of(
                "username",
                "password",
                "standalone.host",
                "standalone.port",
                "standalone.database",
                "sentinel.master",
                "sentinel.username",
                "sentinel.password",
                "sentinel.database")) {
            find(details, path)
                    .ifPresent(value -> properties.put(
                            PREFIX + path.replaceFirst("standalone\\.|sentinel\\.(?=database)", ""), value));
        }
        for (String path : List.of("sentinel.nodes", "cluster.nodes")) {
            find(details, path)
                    .ifPresent(nodes -> properties.put(
                            PREFIX + path,
                            ((List<?>) nodes)
                                    .stream().map(ServiceConnection::address).collect(joining(","))));
        }
        Object bundle = Stream.of("", "standalone.", "sentinel.", "cluster.")
                .flatMap(holder -> find(details, holder + "sslBundle").stream())
                .findFirst()
                .orElse(null);
        properties.put(PREFIX + "ssl.enabled", bundle != null);
        return new ServiceConnection(properties, bundle);
    }

    private static String address(Object node) {
        return HostAndPort.fromParts((String) find(node, "host").orElseThrow(), (Integer)
                        find(node, "port").orElseThrow())
                .toString();
    }

    private static Optional<Object> find(Object bean, String path) {
        BeanWrapperImpl properties = new BeanWrapperImpl(bean);
        return Optional.ofNullable(properties.isReadableProperty(path) ? properties.getPropertyValue(path) : null);
    }
}
