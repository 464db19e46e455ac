package io.bloomgate.spring;

import static com.google.common.base.Preconditions.checkState;

import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.cache.CacheManager;
import org.springframework.core.env.Environment;

/**
 * What {@code spring.cache.*} says. A service that comes from Spring Data Redis counts on each of those properties, so
 * each is honoured or refused.
 *
 * @param ttl null if it is not set
 */
record SpringsSettings(@Nullable Duration ttl, String keyPrefix, boolean allowsNulls, List<String> cacheNames) {
    private static final String PREFIX = "spring.cache.";
    private static final Duration FOR_EVER = Duration.ofDays(3650);

    private static final List<String> OF_OTHER_PROVIDERS =
            List.of("caffeine.spec", "couchbase.expiration", "infinispan.config", "jcache.config", "jcache.provider");

    /** Boot applies beans of these types only to a cache manager that it makes itself. */
    private static final List<String> UNUSED_BEANS =
            List.of("RedisCacheConfiguration", "RedisCacheManagerBuilderCustomizer");

    static boolean turnCachingOff(Environment environment) {
        return type(Binder.get(environment)).equals("none");
    }

    static boolean nameAnotherProvider(Environment environment) {
        Binder binder = Binder.get(environment);
        return !type(binder).equals("redis")
                || OF_OTHER_PROVIDERS.stream()
                        .anyMatch(
                                name -> binder.bind(PREFIX + name, String.class).isBound());
    }

    static SpringsSettings of(Environment environment, ListableBeanFactory beans) {
        Binder binder = Binder.get(environment);
        // Beside another manager, they may be meant for that one.
        if (Beans.count(beans, CacheManager.class) == 1) {
            refuseOtherProperties(binder);
            refuseUnusedBeans(beans);
        }
        return new SpringsSettings(
                binder.bind(PREFIX + "redis.time-to-live", Duration.class)
                        .map(SpringsSettings::zeroAsForEver)
                        .orElse(null),
                binder.bind(PREFIX + "redis.key-prefix", String.class).orElse(""),
                binder.bind(PREFIX + "redis.cache-null-values", Boolean.class).orElse(true),
                binder.bind(PREFIX + "cache-names", Bindable.listOf(String.class))
                        .orElse(List.of()));
    }

    static Duration zeroAsForEver(Duration ttl) {
        return ttl.compareTo(Duration.ZERO) > 0 ? ttl : FOR_EVER;
    }

    private static String type(Binder binder) {
        String type = binder.bind(PREFIX + "type", String.class).orElse("").strip();
        return type.isEmpty() ? "redis" : type.toLowerCase(Locale.ROOT);
    }

    private static void refuseOtherProperties(Binder binder) {
        checkState(
                type(binder).equals("redis"),
                "%stype is '%s', but Bloomgate serves the caches. Remove it, or set it to 'none' for no cache.",
                PREFIX,
                type(binder));
        checkState(
                binder.bind(PREFIX + "redis.use-key-prefix", Boolean.class).orElse(true),
                "%sredis.use-key-prefix is false, but Bloomgate always keeps caches apart. Remove it.",
                PREFIX);
        for (String name : OF_OTHER_PROVIDERS) {
            checkState(
                    !binder.bind(PREFIX + name, String.class).isBound(),
                    "%s%s has no effect, since Bloomgate serves the caches. Remove it.",
                    PREFIX,
                    name);
        }
    }

    private static void refuseUnusedBeans(ListableBeanFactory beans) {
        for (String name : beans.getBeanDefinitionNames()) {
            Stream.ofNullable(beans.getType(name, false))
                    .flatMap(type -> TypeNames.of(type).stream())
                    .filter(UNUSED_BEANS::contains)
                    .findFirst()
                    .ifPresent(type -> {
                        throw new IllegalStateException("Bean '" + name + "' is a " + type
                                + ", which has no effect, since Bloomgate serves the caches. Move its TTLs to"
                                + " bloomgate.caches.NAME.ttl, its prefix to spring.cache.redis.key-prefix and its"
                                + " tenant to a CacheScope bean, and remove it.");
                    });
        }
    }
}
