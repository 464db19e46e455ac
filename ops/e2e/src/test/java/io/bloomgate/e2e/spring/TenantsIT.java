package io.bloomgate.e2e.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.InstanceOfAssertFactories.THROWABLE;

import com.baomidou.mybatisplus.extension.plugins.MybatisPlusInterceptor;
import com.baomidou.mybatisplus.extension.plugins.inner.PaginationInnerInterceptor;
import com.baomidou.mybatisplus.extension.plugins.inner.TenantLineInnerInterceptor;
import com.google.common.base.Throwables;
import io.bloomgate.sdk.Route;
import io.bloomgate.spring.CacheScope;
import io.bloomgate.testkit.RedisServer;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.sql.DataSource;
import net.sf.jsqlparser.expression.LongValue;
import org.aopalliance.intercept.MethodInterceptor;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.session.defaults.DefaultSqlSessionFactory;
import org.hibernate.annotations.FilterDef;
import org.hibernate.annotations.ParamDef;
import org.hibernate.context.spi.CurrentTenantIdentifierResolver;
import org.hibernate.jpa.HibernatePersistenceProvider;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import reactor.core.publisher.Mono;

/** No tenant gets another's entry, however the application tells them apart. */
class TenantsIT {
    private static final ThreadLocal<Object> TENANT = new ThreadLocal<>();

    @AutoClose
    private static RedisServer redis;

    @EnableCaching
    static class Pages {
        @Cacheable(cacheNames = "gated", key = "#id")
        public String gated(long id, String loaded) {
            return loaded;
        }

        @Cacheable(cacheNames = "plain", key = "#key")
        public String plain(Object key, String loaded) {
            return loaded;
        }

        @Cacheable("plain")
        public Mono<String> published(long id) {
            return Mono.just("of " + TENANT.get());
        }

        @CacheEvict("plain")
        public void drop(Object key) {}

        @CachePut(cacheNames = "plain", key = "#key")
        public CompletableFuture<String> putLater(Object key, CompletableFuture<String> value) {
            return value;
        }
    }

    static class Scoped {
        @Bean
        CacheScope tenant() {
            return TENANT::get;
        }
    }

    static class Unscoped {
        @Bean
        CacheScope none() {
            return CacheScope.NONE;
        }
    }

    static class RoutesByTenant {
        @Bean
        DataSource routed() {
            return new LazyConnectionDataSourceProxy(routing("acme", "globex"));
        }
    }

    static class RoutesEarly {
        @Bean
        static DataSource routed() {
            return routing("acme", "globex");
        }

        /** As a security framework's does, whose realm reads the database. */
        @Bean
        static BeanPostProcessor security(DataSource users) {
            return new BeanPostProcessor() {};
        }
    }

    static class HibernatesFilter {
        @Entity
        @FilterDef(name = "tenant", parameters = @ParamDef(name = "id", type = Long.class))
        static class Invoice {
            @Id
            Long id;
        }

        @Bean
        LocalContainerEntityManagerFactoryBean entities() {
            LocalContainerEntityManagerFactoryBean factory = new LocalContainerEntityManagerFactoryBean();
            factory.setPersistenceProviderClass(HibernatePersistenceProvider.class);
            factory.setManagedTypes(PersistenceManagedTypes.of(Invoice.class.getName()));
            factory.setJpaPropertyMap(Map.of(
                    "hibernate.dialect", "org.hibernate.dialect.MariaDBDialect",
                    "hibernate.boot.allow_jdbc_metadata_access", "false"));
            return factory;
        }
    }

    static class RoutesByHint {
        @Bean
        DataSource routed() {
            return routing(Route.PRIMARY, Route.REPLICA);
        }
    }

    static class HibernatesResolver {
        @Bean
        CurrentTenantIdentifierResolver<?> resolver() {
            return ProxyFactory.getProxy(CurrentTenantIdentifierResolver.class, (MethodInterceptor) call -> null);
        }
    }

    static class TenantInterceptor {
        @Bean
        SqlSessionFactory sessions() {
            MybatisPlusInterceptor plugins = new MybatisPlusInterceptor();
            plugins.addInnerInterceptor(new PaginationInnerInterceptor());
            plugins.addInnerInterceptor(new TenantLineInnerInterceptor(() -> new LongValue(1)));
            Configuration configuration = new Configuration();
            configuration.addInterceptor(plugins);
            return new DefaultSqlSessionFactory(configuration);
        }
    }

    static class OnlyPagination {
        @Bean
        MybatisPlusInterceptor plugins() {
            MybatisPlusInterceptor plugins = new MybatisPlusInterceptor();
            plugins.addInnerInterceptor(new PaginationInnerInterceptor());
            return plugins;
        }
    }

    static class OwnManager {
        @Bean
        @Primary
        CacheManager own() {
            return new ConcurrentMapCacheManager();
        }
    }

    static class SuffixedNames {
        @Bean
        @Primary
        CacheManager own(@Qualifier("bloomgateCacheManager") CacheManager ours) {
            return manager(name -> ours.getCache(name + "-" + TENANT.get()));
        }
    }

    static class PrefixedKeys {
        @Bean
        @Primary
        CacheManager own(@Qualifier("bloomgateCacheManager") CacheManager ours) {
            return manager(name -> wrapped(ours.getCache(name), key -> TENANT.get() + ":" + key));
        }
    }

    static class OnlyTraced {
        @Bean
        @Primary
        CacheManager own(@Qualifier("bloomgateCacheManager") CacheManager ours) {
            return manager(name -> wrapped(ours.getCache(name), key -> key));
        }
    }

    @BeforeAll
    static void startRedis() {
        redis = RedisServer.start();
    }

    @BeforeEach
    void empty() {
        redis.commands().flushall();
    }

    @Test
    void aPublishersMethodRunsInItsKeysScopeOrNotAtAll() {
        try (ConfigurableApplicationContext context = start(Scoped.class)) {
            Pages pages = context.getBean(Pages.class);

            assertThat(as(1, () -> pages.published(81).block())).isEqualTo("of 1");
            assertThatThrownBy(as(1, () -> pages.published(82))::block).hasMessageContaining("context-propagation");
        }
    }

    @Test
    void theScopeIsAPartOfEveryKey() {
        try (ConfigurableApplicationContext context = start(Scoped.class)) {
            Pages pages = context.getBean(Pages.class);
            Cache direct = context.getBean(CacheManager.class).getCache("direct");
            for (String loaded : List.of("", " again")) {
                for (Object tenant : new Object[] {1, 2, "1:a", null}) {
                    String own = "of " + tenant;
                    assertThat(as(
                                    tenant,
                                    () -> Stream.of(
                                                    pages.gated(7, own + loaded),
                                                    pages.plain(7, own + loaded),
                                                    pages.plain(List.of(7, 8), own + loaded),
                                                    direct.get(7, () -> own + loaded))
                                            .toList()))
                            .containsOnly(own);
                }
            }

            assertThat(as(1, () -> direct.putIfAbsent("lock", "one"))).isNull();
            assertThat(as(2, () -> direct.putIfAbsent("lock", "two"))).isNull();
            as(1, () -> {
                pages.drop(7);
                return null;
            });
            assertThat(as(1, () -> pages.plain(7, "anew"))).isEqualTo("anew");
            assertThat(as(2, () -> pages.plain(7, "anew"))).isEqualTo("of 2");
        }
    }

    @Test
    void aFuturesPutIsItsCallersWhoeverCompletesIt() {
        try (ConfigurableApplicationContext context = start(Scoped.class)) {
            Pages pages = context.getBean(Pages.class);
            CompletableFuture<String> value = new CompletableFuture<>();

            as(1, () -> pages.putLater(7, value));
            as(2, () -> value.complete("of 1"));

            assertThat(as(2, () -> pages.plain(7, "of 2"))).isEqualTo("of 2");
            assertThat(as(1, () -> pages.plain(7, "loaded"))).isEqualTo("of 1");
        }
    }

    @ParameterizedTest
    @ValueSource(
            classes = {
                RoutesByTenant.class,
                RoutesEarly.class,
                HibernatesResolver.class,
                HibernatesFilter.class,
                TenantInterceptor.class
            })
    void aSignOfTenantsStopsTheStartUntilThereIsAScope(Class<?> sign) {
        assertThatThrownBy(() -> start(sign).close())
                .extracting(Throwables::getRootCause, THROWABLE)
                .hasMessageContainingAll("signs of tenants", "@Bean CacheScope tenant()", "CacheScope.NONE");

        start(sign, Scoped.class).close();
        start(sign, Unscoped.class).close();
    }

    @ParameterizedTest
    @ValueSource(classes = {RoutesByHint.class, OnlyPagination.class, OnlyTraced.class})
    void theseAreNoSigns(Class<?> harmless) {
        try (ConfigurableApplicationContext context = start(harmless)) {
            Pages pages = context.getBean(Pages.class);
            pages.gated(7, "first");

            assertThat(pages.gated(7, "second")).isEqualTo("first");
        }
    }

    @ParameterizedTest
    @ValueSource(classes = {OwnManager.class, SuffixedNames.class, PrefixedKeys.class})
    void aListedCacheThatIsNotServedAsItIsListedIsRefused(Class<?> manager) {
        try (ConfigurableApplicationContext context = start(manager)) {
            assertThatThrownBy(() -> as(1, () -> context.getBean(Pages.class).gated(7, "loaded")))
                    .hasMessageContainingAll("Cache 'gated' refuses", "Pages.gated", "CacheScope");
        }
    }

    private static DataSource routing(Object... keys) {
        AbstractRoutingDataSource routing = new AbstractRoutingDataSource() {
            @Override
            protected Object determineCurrentLookupKey() {
                return keys[0];
            }
        };
        routing.setTargetDataSources(
                Map.of(keys[0], new DriverManagerDataSource(), keys[1], new DriverManagerDataSource()));
        routing.afterPropertiesSet();
        return routing;
    }

    private static CacheManager manager(Function<String, Cache> caches) {
        return new CacheManager() {
            @Override
            public Cache getCache(String name) {
                return caches.apply(name);
            }

            @Override
            public Collection<String> getCacheNames() {
                return List.of();
            }
        };
    }

    private static Cache wrapped(Cache cache, Function<Object, Object> changeKey) {
        return ProxyFactory.getProxy(Cache.class, (MethodInterceptor) call -> {
            Object[] arguments = call.getArguments();
            if (arguments.length > 0) {
                arguments[0] = changeKey.apply(arguments[0]);
            }
            return call.getMethod().invoke(cache, arguments);
        });
    }

    private static <T> T as(Object tenant, Supplier<T> work) {
        TENANT.set(tenant);
        try {
            return work.get();
        } finally {
            TENANT.remove();
        }
    }

    private static ConfigurableApplicationContext start(Class<?>... beans) {
        return Application.start(
                Stream.concat(Stream.of(Pages.class), Stream.of(beans)).toList(),
                "spring.data.redis.url=" + redis.url(),
                "bloomgate.read-own-writes=false",
                "bloomgate.caches.gated.filter=posts",
                "bloomgate.caches.gated.max-staleness=1h",
                "bloomgate.caches.gated.deadline=2m",
                "bloomgate.caches.plain.deadline=2m");
    }
}
