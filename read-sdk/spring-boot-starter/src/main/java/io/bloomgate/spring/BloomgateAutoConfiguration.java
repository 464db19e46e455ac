package io.bloomgate.spring;

import static java.util.Objects.requireNonNull;

import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.BloomgateMeters;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.cache.CacheManager;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.cache.support.NoOpCacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.ConfigurationCondition;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Primary;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.transaction.TransactionManager;
import org.springframework.util.unit.DataSize;

/**
 * Gives a {@link Bloomgate} unless the application declares one; a {@code CacheManager} named
 * {@code bloomgateCacheManager} if {@code bloomgate.caches} lists a cache; and health and meters if their libraries are
 * there. It announces the application's writes whether or not that has a cache. The application starts whether or not
 * Redis and the daemon are up.
 */
@AutoConfiguration(
        beforeName = {
            "org.springframework.boot.autoconfigure.cache.CacheAutoConfiguration",
            "org.springframework.boot.cache.autoconfigure.CacheAutoConfiguration"
        })
@EnableConfigurationProperties(BloomgateProperties.class)
@Import({HealthIndicators.OnBoot3.class, HealthIndicators.OnBoot4.class})
public class BloomgateAutoConfiguration {
    BloomgateAutoConfiguration() {}

    @Bean
    @ConditionalOnMissingBean
    Bloomgate bloomgate(
            Environment environment,
            ListableBeanFactory beans,
            BloomgateProperties settings,
            ObjectProvider<BloomgateCustomizer> customizers) {
        RedisSettings redis = new RedisSettings(environment, ServiceConnection.of(beans));
        Bloomgate.Builder builder = Bloomgate.builder(redis.uris(), redis.sslOptions(beans));
        Optional.ofNullable(settings.keyPrefix()).ifPresent(builder::keyPrefix);
        Optional.ofNullable(settings.maxConcurrentLoads()).ifPresent(builder::maxConcurrentLoads);
        Optional.ofNullable(settings.unconfirmedLoadsPerSecond()).ifPresent(builder::unconfirmedLoadsPerSecond);
        Optional.ofNullable(settings.loadsPerKeyPerSecond()).ifPresent(builder::loadsPerKeyPerSecond);
        Optional.ofNullable(settings.mirrorSize()).map(DataSize::toBytes).ifPresent(builder::mirrorBytes);
        Optional.ofNullable(settings.nearCacheSize()).map(DataSize::toBytes).ifPresent(builder::nearCacheBytes);
        Optional.ofNullable(settings.fenceWait()).ifPresent(builder::fenceWait);
        Optional.ofNullable(settings.redisTimeout()).ifPresent(builder::redisTimeout);
        customizers.orderedStream().forEach(customizer -> customizer.customize(builder));
        return builder.connect();
    }

    @Bean
    static DataSourceWatch bloomgateDataSourceWatch() {
        return new DataSourceWatch();
    }

    @Bean
    SmartInitializingSingleton bloomgateEarlyDataSources(DataSourceWatch watch) {
        return watch::noteMissedBeans;
    }

    @Bean
    Orm bloomgateOrm(ListableBeanFactory beans) {
        return new Orm(beans);
    }

    @Configuration(proxyBeanMethods = false)
    @Conditional(WritesAreAnnounced.class)
    static class Announcing {
        @Bean
        SmartInitializingSingleton bloomgateOwnWrites(Bloomgate gate, DataSourceWatch watch) {
            return () -> watch.ownWrites().announceThrough(gate);
        }

        @Bean
        @ConditionalOnClass(name = "org.springframework.transaction.TransactionExecutionListener")
        SmartInitializingSingleton bloomgateAnnouncingTransactions(
                Bloomgate gate, DataSourceWatch watch, ListableBeanFactory beans) {
            return () -> {
                watch.noteMissedBeans();
                AnnouncingTransactions.install(gate, watch.statements(), beans);
            };
        }
    }

    @Configuration(proxyBeanMethods = false)
    @Conditional(WritesAreAnnounced.class)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    static class AnnouncingOnTheWeb {
        @Bean
        AnnouncingRequests bloomgateAnnouncingRequests(Bloomgate gate, Orm orm) {
            return new AnnouncingRequests(gate, orm);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @Conditional(WritesAreAnnounced.class)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    static class AnnouncingOnWebFlux {
        @Bean
        AnnouncingExchanges bloomgateAnnouncingExchanges(Bloomgate gate) {
            return new AnnouncingExchanges(gate);
        }
    }

    static final class WritesAreAnnounced implements Condition {
        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            return Binder.get(context.getEnvironment())
                    .bind("bloomgate.read-own-writes", Boolean.class)
                    .orElse(true);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @Conditional(CachesAreOn.class)
    static class Caching {
        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static CachedMethods bloomgateCachedMethods(Environment environment, ConfigurableListableBeanFactory beans) {
            return new CachedMethods(CachedMethods.listedCaches(environment), beans);
        }

        @Bean
        @Primary
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static GateInterceptor bloomgateCacheInterceptor(BeanFactory beans, CachedMethods methods) {
            return new GateInterceptor(beans, methods);
        }

        @Bean
        static TenantSigns bloomgateTenantSigns(ListableBeanFactory beans) {
            return new TenantSigns(beans);
        }

        /** Checks the beans that were made too early for post-processors to see, because one of those needed them. */
        @Bean
        SmartInitializingSingleton bloomgateEarlyBeans(ConfigurableListableBeanFactory beans, TenantSigns signs) {
            return () -> {
                for (String name : beans.getSingletonNames()) {
                    Object bean = beans.getSingleton(name);
                    if (bean != null) {
                        signs.check(bean, name);
                    }
                }
            };
        }

        @Bean(GateCaches.BEAN_NAME)
        GateCaches bloomgateCacheManager(
                Bloomgate gate,
                CachedMethods methods,
                Callers callers,
                DataSourceWatch watch,
                Orm orm,
                ListableBeanFactory beans,
                Environment environment) {
            return new GateCaches(gate, methods, callers, watch.statements(), orm, beans, environment);
        }

        @Bean
        WritingRequests bloomgateWritingRequests(Bloomgate gate) {
            return new WritingRequests(gate);
        }

        @Bean
        Callers bloomgateCallers(WritingRequests writingRequests, DataSourceWatch watch, Orm orm) {
            Callers callers = new Callers(writingRequests, watch.statements(), orm);
            watch.statements().onWrite(callers::noteWrite);
            return callers;
        }

        @Bean
        @ConditionalOnClass(name = "org.springframework.transaction.TransactionExecutionListener")
        SmartInitializingSingleton bloomgateTransactionWatch(
                Callers callers, ObjectProvider<TransactionManager> managers) {
            return () -> TransactionWatch.install(callers, managers);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @Conditional(CachesAreOn.class)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    static class Web {
        @Bean
        RequestWatch bloomgateRequestWatch(Callers callers, WritingRequests writingRequests) {
            return new RequestWatch(callers, writingRequests);
        }

        @Bean
        BusyResponses bloomgateBusyResponses() {
            return new BusyResponses();
        }
    }

    /** Annotations may name the manager, so it must be there even if it caches nothing. */
    @Bean(GateCaches.BEAN_NAME)
    @Conditional(CachesAreOff.class)
    NoOpCacheManager bloomgateNoCaches() {
        return new NoOpCacheManager();
    }

    static final class CachesAreOn implements ConfigurationCondition {
        @Override
        public ConfigurationPhase getConfigurationPhase() {
            return ConfigurationPhase.REGISTER_BEAN;
        }

        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            return !SpringsSettings.turnCachingOff(context.getEnvironment())
                    && (listsCaches(context) || leavesCachesToUs(context));
        }
    }

    static final class CachesAreOff implements Condition {
        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            return SpringsSettings.turnCachingOff(context.getEnvironment())
                    && (listsCaches(context) || lacksManager(context));
        }
    }

    private static boolean listsCaches(ConditionContext context) {
        return !CachedMethods.listedCaches(context.getEnvironment()).isEmpty();
    }

    private static boolean leavesCachesToUs(ConditionContext context) {
        return lacksManager(context) && !SpringsSettings.nameAnotherProvider(context.getEnvironment());
    }

    /** True if the application has enabled caching by proxies, and declares no manager or resolver for it. */
    private static boolean lacksManager(ConditionContext context) {
        ListableBeanFactory beans = requireNonNull(context.getBeanFactory());
        return beans.getBeanNamesForType(CacheInterceptor.class, true, false).length > 0
                && !beans.containsBean("cacheResolver")
                && Stream.of(BeanFactoryUtils.beanNamesForTypeIncludingAncestors(
                                beans, CacheManager.class, true, false))
                        .allMatch(GateCaches.BEAN_NAME::equals);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(MeterBinder.class)
    static class Meters {
        @Bean
        @ConditionalOnMissingBean
        BloomgateMeters bloomgateMeters(Bloomgate gate) {
            return new BloomgateMeters(gate);
        }

        @Bean
        MeterBinder bloomgateCacheMeters(ObjectProvider<GateCaches> caches) {
            return registry -> caches.ifAvailable(
                    present -> present.forEachCache(cache -> new CacheMeters(cache).bindTo(registry)));
        }
    }
}
