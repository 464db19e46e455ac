package io.bloomgate.spring;

import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.BloomgateMeters;
import io.lettuce.core.RedisURI;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.List;
import java.util.Optional;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.util.unit.DataSize;

/**
 * Gives a {@link Bloomgate} unless the application declares one; a {@code CacheManager} named
 * {@code bloomgateCacheManager} if {@code bloomgate.caches} lists a cache; and health and meters if their libraries are
 * there. The application starts whether or not Redis and the daemon are up.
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
            Environment environment, BloomgateProperties settings, ObjectProvider<BloomgateCustomizer> customizers) {
        List<RedisURI> uris = new RedisSettings(environment).uris();
        Bloomgate.Builder builder =
                Bloomgate.builder(uris.get(0), uris.stream().skip(1).toArray(RedisURI[]::new));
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

    @Configuration(proxyBeanMethods = false)
    @Conditional(CachesAreListed.class)
    static class Caching {
        @Bean
        static CachedMethods bloomgateCachedMethods(Environment environment, ListableBeanFactory beans) {
            return new CachedMethods(CachedMethods.listedCaches(environment), beans);
        }

        @Bean(GateCaches.BEAN_NAME)
        GateCaches bloomgateCacheManager(Bloomgate gate, CachedMethods methods, BeanFactory beans) {
            return new GateCaches(gate, methods, beans);
        }
    }

    static final class CachesAreListed implements Condition {
        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            return !CachedMethods.listedCaches(context.getEnvironment()).isEmpty();
        }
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
        MeterBinder bloomgateTransactionMeters(ObjectProvider<GateCaches> caches) {
            return registry -> caches.ifAvailable(present -> present.all()
                    .forEach(cache -> FunctionCounter.builder("bloomgate.inline.calls", cache, GateCache::inlineCalls)
                            .description("Calls in a transaction that ran their method and cached nothing")
                            .tag("cache", cache.getName())
                            .register(registry)));
        }
    }
}
