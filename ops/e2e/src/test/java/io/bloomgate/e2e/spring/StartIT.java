package io.bloomgate.e2e.spring;

import static io.bloomgate.testkit.Patient.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.BloomgateException;
import io.bloomgate.sdk.Codec;
import io.bloomgate.testkit.Loopback;
import io.bloomgate.testkit.RedisServer;
import io.lettuce.core.AclSetuserArgs;
import jakarta.persistence.Entity;
import java.io.InputStream;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.Advisor;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import org.springframework.context.annotation.Role;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;

/** What the starter refuses, and what it lives beside. */
class StartIT {
    private static RedisServer redis;

    record Post(String title) {}

    @EnableCaching
    static class Caching {}

    record Download(String name, InputStream body) {}

    static class NotData {
        @Cacheable(cacheNames = "plain", sync = true)
        public List<Download> find(long id) {
            return List.of();
        }
    }

    static class OnlyWithACodec {
        @Cacheable(cacheNames = "coded", sync = true)
        public Download find(long id) {
            return new Download("", InputStream.nullInputStream());
        }
    }

    static class AnyType {
        @Cacheable(cacheNames = "plain", sync = true)
        public List<?> find(long id) {
            return List.of(new Post("any"), id);
        }
    }

    static class Misspelt {
        @Cacheable("gatde")
        public String find(long id) {
            return "";
        }
    }

    static class Streamed {
        @Cacheable("gated")
        public Stream<Post> find(long id) {
            return Stream.of();
        }
    }

    static class Unlisted {
        @Cacheable("other")
        public String find(long id) {
            return "other";
        }
    }

    @EnableTransactionManagement(order = 0)
    static class AdviceBetween {
        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static Advisor permissions() {
            NameMatchMethodPointcutAdvisor advisor =
                    new NameMatchMethodPointcutAdvisor((MethodInterceptor) call -> call.proceed());
            advisor.setMappedName("find");
            advisor.setOrder(1);
            return advisor;
        }

        @Cacheable("gated")
        @Transactional
        public String find(long id) {
            return "";
        }
    }

    static class OwnManager {
        @Bean
        @Primary
        CacheManager local() {
            return new ConcurrentMapCacheManager();
        }
    }

    static class LeftOver {
        @Bean
        RedisCacheConfiguration perTenant() {
            return RedisCacheConfiguration.defaultCacheConfig().computePrefixWith(name -> "tenant:" + name);
        }
    }

    @Entity
    static class Mapped {}

    interface Finder<T> {
        @Cacheable(cacheNames = "plain", sync = true)
        Optional<T> findById(Long id);
    }

    interface PostFinder extends Finder<Post> {}

    static class Generated {
        @Bean
        PostFinder finder() {
            MethodInterceptor query = call -> call.getMethod().getName().equals("findById")
                    ? Optional.of(new Post("generated"))
                    : call.getMethod().getName();
            return ProxyFactory.getProxy(PostFinder.class, query);
        }

        @Bean
        Codec<Long> oneByte() {
            return new Codec<>() {
                @Override
                public byte[] encode(Long value) {
                    return new byte[] {value.byteValue()};
                }

                @Override
                public Long decode(byte[] bytes) {
                    return (long) bytes[0];
                }
            };
        }
    }

    @BeforeAll
    static void startRedis() {
        redis = RedisServer.start();
    }

    @AfterAll
    static void stopRedis() {
        redis.close();
    }

    static Stream<Arguments> unsafeBeans() {
        return Stream.of(
                arguments(NotData.class, "codec. List[].body is a java.io.InputStream"),
                arguments(Streamed.class, "must return its value"),
                arguments(AdviceBetween.class, "@EnableCaching(order"));
    }

    @ParameterizedTest
    @MethodSource("unsafeBeans")
    void anUnsafeUseStopsTheStartAndNamesTheWayOut(Class<?> bean, String wayOut) {
        assertThatThrownBy(() -> start(List.of(Caching.class, bean)))
                .rootCause()
                .hasMessageContainingAll(bean.getName(), wayOut);
    }

    @Test
    void soDoAMissingEnableCachingAndAMisspeltSetting() {
        assertThatThrownBy(() -> start(List.of(Streamed.class))).rootCause().hasMessageContaining("@EnableCaching");
        assertThatThrownBy(() -> start(List.of(Caching.class), "bloomgate.caches.plain.missing-if=#result.code = = 1"))
                .rootCause()
                .hasMessageContaining("its missing-if");
        assertThatThrownBy(() -> start(List.of(Caching.class), "bloomgate.caches.plain.filtre=posts"))
                .rootCause()
                .hasMessageContaining("filtre");
    }

    @Test
    void aListedCacheThatNothingUsesIsNamedBesideTheUnlistedOnes() {
        assertThatThrownBy(() -> start(List.of(Caching.class, Misspelt.class)))
                .hasMessageContainingAll("'gated'", "[gatde]");
    }

    @Test
    void otherCachesKeepTheirOwnManagerAndRules() {
        try (ConfigurableApplicationContext context = start(List.of(Caching.class, OwnManager.class, Unlisted.class))) {
            assertThat(context.getBean(Unlisted.class).find(1)).isEqualTo("other");
            assertThat(context.getBean("bloomgateCacheManager", CacheManager.class)
                            .getCacheNames())
                    .containsOnly("gated", "plain");
        }
    }

    @Test
    void valueTypesComeFromAGenericInterfaceOrTheSettings() {
        try (ConfigurableApplicationContext context = start(
                List.of(Caching.class, Generated.class),
                "bloomgate.caches.typed.value-type=" + Post.class.getName(),
                "bloomgate.caches.typed.deadline=2m",
                "bloomgate.caches.coded.codec=oneByte",
                "bloomgate.caches.coded.deadline=2m")) {
            CacheManager caches = context.getBean(CacheManager.class);
            assertThat(context.getBean(PostFinder.class).findById(1L)).contains(new Post("generated"));
            assertThat(caches.getCache("plain").get(1, () -> new Post("again"))).isEqualTo(new Post("generated"));
            assertThat(caches.getCache("typed").get("a", () -> new Post("a"))).isEqualTo(new Post("a"));
            assertThat(caches.getCache("coded").get("a", () -> 257L)).isEqualTo(257L);
            assertThat(caches.getCache("coded").get("a", () -> 2L)).isEqualTo(1L);

            assertThatThrownBy(() -> caches.getCache("gated").evict(new SimpleKey(1, Thread.currentThread())))
                    .hasMessageContaining("A key is made of");
            assertThat(caches.getCache("typed").get("a", Post.class)).isEqualTo(new Post("a"));
            caches.getCache("typed").put("a", new Post("put"));
            assertThat(caches.getCache("typed").get("a").get()).isEqualTo(new Post("put"));
        }
    }

    @Test
    void aTypeIsRefusedOnlyIfTheDefaultCodecCannotKeepIt() {
        try (ConfigurableApplicationContext context = start(List.of(Caching.class, AnyType.class))) {
            assertThat(context.getBean(AnyType.class).find(77)).isEqualTo(List.of(new Post("any"), 77L));
        }
        assertThatThrownBy(() ->
                        start(List.of(Caching.class), "bloomgate.caches.typed.value-type=" + Download.class.getName()))
                .rootCause()
                .hasMessageContaining("Download.body");
        start(List.of(Caching.class, Generated.class, OnlyWithACodec.class), "bloomgate.caches.coded.codec=oneByte")
                .close();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 10_000})
    void anEvictionThatRedisRefusesFailsNoWriteAndIsMadeLaterHoweverManyWait(int before) {
        try (ConfigurableApplicationContext context = start(List.of(Caching.class));
                ConfigurableApplicationContext other = start(List.of(Caching.class))) {
            Cache cache = context.getBean(CacheManager.class).getCache("plain");
            Cache others = other.getBean(CacheManager.class).getCache("plain");
            List<String> keys = List.of("evicted", "replaced");
            keys.forEach(key -> cache.get(key, () -> "old"));
            redis.commands().configSet("min-replicas-to-write", "1");
            try {
                IntStream.range(0, before).forEach(cache::evict);
                cache.evict("evicted");
                cache.put("replaced", "new");
                assertThat(keys).allMatch(key -> cache.get(key) == null && others.get(key) != null);
                assertThatThrownBy(() -> cache.putIfAbsent("lock", 1)).isInstanceOf(BloomgateException.class);
            } finally {
                redis.commands().configSet("min-replicas-to-write", "0");
            }

            await().until(() -> keys.stream().allMatch(key -> others.get(key) == null));
        }
    }

    @Test
    void aPutOfATablesRowOnlyEvictsAndPutIfAbsentIsRefused() {
        try (ConfigurableApplicationContext context = start(List.of(Caching.class))) {
            Cache plain = context.getBean(CacheManager.class).getCache("plain");
            Cache gated = context.getBean(CacheManager.class).getCache("gated");
            plain.put("row", "old");

            plain.put("row", List.of(new Mapped()));

            assertThat(plain.get("row")).isNull();
            assertThatThrownBy(() -> plain.putIfAbsent("row", new Mapped()))
                    .hasMessageContaining("refuses putIfAbsent");
            assertThatThrownBy(() -> gated.putIfAbsent(1L, "any")).hasMessageContaining("refuses putIfAbsent");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "type=caffeine",
                "redis.use-key-prefix=false",
                "caffeine.spec=maximumSize=5",
                "couchbase.expiration=1m",
                "infinispan.config=a.xml",
                "jcache.config=a.xml",
                "jcache.provider=a.B"
            })
    void aPropertyOfSpringsCacheThatCannotBeHonouredIsRefusedByName(String property) {
        assertThatThrownBy(() -> start(List.of(Caching.class), "spring.cache." + property)
                        .close())
                .rootCause()
                .hasMessageContaining("spring.cache." + property.substring(0, property.indexOf('=')));
        start(List.of(Caching.class, OwnManager.class), "spring.cache." + property)
                .close();
    }

    @Test
    void soIsABeanThatOnlySpringDataRedisWouldRead() {
        assertThatThrownBy(() -> start(List.of(Caching.class, LeftOver.class)).close())
                .rootCause()
                .hasMessageContainingAll("'perTenant' is a RedisCacheConfiguration", "CacheScope");
    }

    @Test
    void withNoCacheListedAllAreServedUnlessTheApplicationHasChosenAnotherManager() {
        String url = "spring.data.redis.url=" + redis.url();
        try (ConfigurableApplicationContext usual = Application.start(List.of(Caching.class, Unlisted.class), url);
                ConfigurableApplicationContext own =
                        Application.start(List.of(Caching.class, OwnManager.class, Unlisted.class), url)) {
            usual.getBean(Unlisted.class).find(4711);

            assertThat(usual.getBeanNamesForType(CacheManager.class)).containsExactly("bloomgateCacheManager");
            assertThat(redis.commands().keys("bloomgate:cache:other:*")).isNotEmpty();
            assertThat(own.getBeanNamesForType(CacheManager.class)).containsExactly("local");
            try (ConfigurableApplicationContext child = new SpringApplicationBuilder(Application.class, Caching.class)
                    .parent(own)
                    .web(WebApplicationType.NONE)
                    .properties(url)
                    .run()) {
                assertThat(child.getBeanNamesForType(CacheManager.class)).isEmpty();
            }
        }
    }

    @Test
    void withNoCachingEnabledThereIsOnlyTheGate() {
        redis.commands()
                .aclSetuser(
                        "blog",
                        AclSetuserArgs.Builder.on()
                                .addPassword("p@ss")
                                .allCommands()
                                .allKeys()
                                .allChannels());
        try (ConfigurableApplicationContext context = Application.start(
                List.of(),
                "spring.data.redis.host=" + Loopback.HOST,
                "spring.data.redis.port=" + redis.port(),
                "spring.data.redis.database=3",
                "spring.data.redis.username=blog",
                "spring.data.redis.password=p@ss")) {
            assertThat(context.getBean(Bloomgate.class).health().redisConnected())
                    .isTrue();
            assertThat(redis.commands().clientList()).containsPattern("db=3 .*user=blog");
            assertThat(context.getBeansOfType(CacheManager.class)).isEmpty();
        }
    }

    private static ConfigurableApplicationContext start(List<Class<?>> beans, String... more) {
        Stream<String> usual = Stream.of(
                "spring.data.redis.url=" + redis.url(),
                "bloomgate.caches.gated.filter=posts",
                "bloomgate.caches.plain.deadline=2m");
        return Application.start(beans, Stream.concat(usual, Stream.of(more)).toArray(String[]::new));
    }
}
