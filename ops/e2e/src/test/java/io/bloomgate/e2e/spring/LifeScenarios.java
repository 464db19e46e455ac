package io.bloomgate.e2e.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.testkit.Rig;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.core.JdbcTemplate;

/** The part of {@link ConformanceIT} on how an application starts and stops. {@link ValueTypesIT} has its deploys. */
abstract class LifeScenarios {
    private static final List<String> AT_SHUTDOWN = new CopyOnWriteArrayList<>();

    private final Rig rig = ConformanceIT.rig();

    @EnableCaching
    static class Caching {}

    static class Memo {
        @Cacheable(cacheNames = "life", key = "#key")
        public String get(String key, String value) {
            return value;
        }

        @CacheEvict("life")
        public void forget(String key) {}
    }

    record Closing(Memo memo) implements DisposableBean {
        @Override
        public void destroy() {
            AT_SHUTDOWN.add(memo.get("kept", "ran"));
            memo.forget("evicted");
        }
    }

    static class Lazy {
        private final ObjectProvider<DataSource> pool;

        Lazy(ObjectProvider<DataSource> pool) {
            this.pool = pool;
        }

        @Bean
        static DataSource pool(Environment environment) {
            return ShopDatabase.pool(environment);
        }

        @Cacheable("lazy")
        public String title(long id) {
            return new JdbcTemplate(pool.getObject())
                    .queryForObject("SELECT title FROM items WHERE id = ?", String.class, id);
        }

        @Cacheable("gated")
        public String gated(long id) {
            return "";
        }
    }

    static class ColumnsLast {
        @Cacheable("gated")
        public String find(boolean drafts, long id) {
            return "";
        }
    }

    static class Joined {
        @CacheEvict(cacheNames = "gated", key = "#shop + '_' + #id")
        public void find(String shop, long id) {}
    }

    static class NoRowsById {
        @Cacheable("gated")
        public List<String> find(List<Long> ids) {
            return List.of();
        }
    }

    static class EntityAsKey {
        @CacheEvict("gated")
        public void find(Shop.Item item) {}
    }

    @Test
    void aBeanThatIsBeingDestroyedStillUsesTheCacheAndALaterCallRunsTheMethod() {
        AT_SHUTDOWN.clear();
        Memo memo;
        try (ConfigurableApplicationContext context = start(List.of(Memo.class, Closing.class))) {
            memo = context.getBean(Memo.class);
            Stream.of("kept", "evicted").forEach(key -> memo.get(key, "cached"));
        }

        assertThat(AT_SHUTDOWN).containsExactly("cached");
        assertThat(memo.get("kept", "ran")).isEqualTo("ran");
        assertThat(ConformanceIT.instance(ConformanceIT.Provider.BLOOMGATE, 0)
                        .getBean(CacheManager.class)
                        .getCache("life")
                        .get("evicted"))
                .isNull();
    }

    @Test
    void underLazyInitialisationNoNameIsCalledMisspeltAndTheFirstLoadFollowsItsTable() {
        rig.write("REPLACE INTO items VALUES (50, 'first')");
        try (ConfigurableApplicationContext context = start(
                List.of(Lazy.class, Memo.class),
                "spring.main.lazy-initialization=true",
                "bloomgate.caches.gated.filter=items")) {
            assertThat(context.getBean(CacheManager.class).getCacheNames()).contains("lazy", "life");
            assertThat(context.getBean(Lazy.class).title(50)).isEqualTo("first");

            rig.write("UPDATE items SET title = 'second' WHERE id = 50");
            context.getBean(Bloomgate.class).announceWrite();
            assertThat(context.getBean(Lazy.class).title(50)).isEqualTo("second");
        }
    }

    @ParameterizedTest
    @ValueSource(classes = {ColumnsLast.class, Joined.class, NoRowsById.class, EntityAsKey.class})
    void aKeyWithNoColumnStopsTheStartIfItsFilterIsKnownToHaveOne(Class<?> bean) {
        String parameter = Stream.of(bean.getDeclaredMethods())
                .filter(method -> method.getName().equals("find"))
                .map(method -> method.getGenericParameterTypes()[0].getTypeName())
                .findFirst()
                .orElseThrow();

        assertThatThrownBy(() -> start(List.of(bean), "bloomgate.caches.gated.filter=items")
                        .close())
                .hasMessageContainingAll(bean.getName() + ".find(" + parameter, "put those arguments first");
    }

    @Test
    void aNameMayHoldItsTtlIfThatHasAUnit() {
        CacheManager caches =
                ConformanceIT.instance(ConformanceIT.Provider.BLOOMGATE, 0).getBean(CacheManager.class);
        caches.getCache("people#7m#0#100").put("key", "value");

        assertThat(rig.redis().commands().keys("bloomgate:cache:people*:" + "?".repeat(32)))
                .singleElement()
                .satisfies(key -> assertThat(rig.redis().commands().ttl(key)).isBetween(1L, 7 * 60L));
        assertThatThrownBy(() -> caches.getCache("people#3600")).hasMessageContaining("Add its unit");
    }

    private ConfigurableApplicationContext start(List<Class<?>> beans, String... more) {
        Stream<String> usual = Stream.of(
                "test.url=" + rig.database.jdbcUrl(),
                "spring.data.redis.url=" + rig.redis().url());
        return Application.start(
                Stream.concat(beans.stream(), Stream.of(Caching.class)).toList(),
                Stream.concat(usual, Stream.of(more)).toArray(String[]::new));
    }
}
