package io.bloomgate.benchmark;

import com.alicp.jetcache.anno.CacheInvalidate;
import com.alicp.jetcache.anno.CacheType;
import com.alicp.jetcache.anno.Cached;
import com.alicp.jetcache.anno.config.EnableMethodCache;
import com.alicp.jetcache.autoconfigure.JetCacheAutoConfiguration;
import io.bloomgate.spring.BloomgateAutoConfiguration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.cache.RedisCacheManagerBuilderCustomizer;
import org.springframework.boot.autoconfigure.data.redis.RedisAutoConfiguration;
import org.springframework.boot.autoconfigure.data.redis.RedisReactiveAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.Ordered;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;

/**
 * One Spring Boot application with each of three caches. They share a classpath, so each excludes the others'
 * auto-configuration. The peers have tables of their own, which the daemon does not follow.
 */
enum SpringContender {
    BLOOMGATE("Bloomgate", "posts", OnBloomgate.class),
    SPRING_DATA_REDIS("Spring Data Redis", "posts_of_spring_data", OnSpringDataRedis.class),
    JETCACHE("JetCache", "posts_of_jetcache", OnJetCache.class);

    private static final String CACHE = "posts";

    final String title;
    final String table;
    private final Class<?> application;

    SpringContender(String title, String table, Class<?> application) {
        this.title = title;
        this.table = table;
        this.application = application;
    }

    ConfigurableApplicationContext start(Blog.Site site) {
        return new SpringApplicationBuilder(application)
                .web(WebApplicationType.NONE)
                .bannerMode(Banner.Mode.OFF)
                .properties(
                        "spring.datasource.url=" + site.database().url(),
                        "spring.datasource.username=" + site.database().user())
                .properties(properties(site.redis().url()).toArray(String[]::new))
                .run();
    }

    /** All that the cache is told in {@code application.properties}. */
    private List<String> properties(String redisUrl) {
        return switch (this) {
            case BLOOMGATE ->
                List.of("spring.data.redis.url=" + redisUrl, "bloomgate.caches." + CACHE + ".filter=" + Testbed.FILTER);
            // Without the type, Spring Boot would choose Redisson's JCache, which is on the classpath too.
            case SPRING_DATA_REDIS -> List.of("spring.data.redis.url=" + redisUrl, "spring.cache.type=redis");
            case JETCACHE ->
                List.of(
                        "jetcache.areaInCacheName=false",
                        "jetcache.local.default.type=caffeine",
                        "jetcache.local.default.keyConvertor=fastjson2",
                        "jetcache.remote.default.type=redis.lettuce",
                        "jetcache.remote.default.keyConvertor=fastjson2",
                        "jetcache.remote.default.broadcastChannel=jetcache",
                        "jetcache.remote.default.uri=" + redisUrl);
        };
    }

    @Configuration(proxyBeanMethods = false)
    @EnableAutoConfiguration(
            exclude = {
                RedisAutoConfiguration.class,
                RedisReactiveAutoConfiguration.class,
                JetCacheAutoConfiguration.class
            })
    @EnableCaching
    @Import(OnBloomgate.Service.class)
    static class OnBloomgate {
        static class Service extends PostService {
            Service(JdbcTemplate jdbc) {
                super(jdbc, BLOOMGATE);
            }

            @Override
            @Cacheable(CACHE)
            public Post find(long id) {
                return super.find(id);
            }

            @Override
            @Cacheable(CACHE)
            public Map<Long, Post> findAllById(Collection<Long> ids) {
                return super.findAllById(ids);
            }

            @Override
            @Transactional
            public int edit(long id) {
                return super.edit(id);
            }
        }
    }

    @Configuration(proxyBeanMethods = false)
    @EnableAutoConfiguration(exclude = {BloomgateAutoConfiguration.class, JetCacheAutoConfiguration.class})
    @EnableCaching
    @Import(OnSpringDataRedis.Service.class)
    static class OnSpringDataRedis {
        /** Evictions wait for the commit. */
        @Bean
        RedisCacheManagerBuilderCustomizer caches() {
            return builder -> builder.transactionAware().cacheDefaults(SpringDataCache.DEFAULTS);
        }

        static class Service extends PostService {
            Service(JdbcTemplate jdbc) {
                super(jdbc, SPRING_DATA_REDIS);
            }

            @Override
            @Cacheable(CACHE)
            public Post find(long id) {
                return super.find(id);
            }

            @Override
            @Transactional
            @CacheEvict(CACHE)
            public int edit(long id) {
                return super.edit(id);
            }
        }
    }

    /** The order puts JetCache's advice outside the transaction's, so that it evicts after the commit. */
    @Configuration(proxyBeanMethods = false)
    @EnableAutoConfiguration(
            exclude = {
                BloomgateAutoConfiguration.class,
                RedisAutoConfiguration.class,
                RedisReactiveAutoConfiguration.class
            })
    @EnableMethodCache(basePackages = "io.bloomgate.benchmark", order = Ordered.LOWEST_PRECEDENCE - 1)
    @Import(OnJetCache.Service.class)
    static class OnJetCache {
        static class Service extends PostService {
            Service(JdbcTemplate jdbc) {
                super(jdbc, JETCACHE);
            }

            @Override
            @Cached(
                    name = CACHE,
                    key = "#id",
                    expire = 3600,
                    cacheType = CacheType.BOTH,
                    localLimit = 10 * SpringCaches.ROWS,
                    syncLocal = true)
            public Post find(long id) {
                return super.find(id);
            }

            @Override
            @Transactional
            @CacheInvalidate(name = CACHE, key = "#id")
            public int edit(long id) {
                return super.edit(id);
            }
        }
    }
}
