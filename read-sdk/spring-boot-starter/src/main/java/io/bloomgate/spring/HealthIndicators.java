package io.bloomgate.spring;

import io.bloomgate.sdk.Bloomgate;
import java.util.Map;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The same health report for Boot 3 and Boot 4, whose health types are in different packages. */
final class HealthIndicators {
    private static final String BEAN_NAME = "bloomgateHealthIndicator";
    private static final String SWITCH = "management.health.bloomgate.enabled";

    private HealthIndicators() {}

    record Report(String status, Map<String, Object> details) {
        static Report of(Bloomgate gate, BloomgateProperties settings) {
            Bloomgate.Health health = gate.health();
            boolean whole = health.redisConnected()
                    && !health.daemonsHeard().containsValue(false)
                    && health.doubtedCaches().isEmpty();
            return new Report(
                    whole ? "UP" : settings.degradedStatus(),
                    Map.of(
                            "redisConnected",
                            health.redisConnected(),
                            "daemonsHeard",
                            health.daemonsHeard(),
                            "doubtedCaches",
                            health.doubtedCaches()));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.boot.actuate.health.HealthIndicator")
    @ConditionalOnProperty(name = SWITCH, matchIfMissing = true)
    static class OnBoot3 {
        @Bean(BEAN_NAME)
        @ConditionalOnMissingBean(name = BEAN_NAME)
        org.springframework.boot.actuate.health.HealthIndicator indicator(
                Bloomgate gate, BloomgateProperties settings) {
            return () -> {
                Report report = Report.of(gate, settings);
                return org.springframework.boot.actuate.health.Health.status(report.status())
                        .withDetails(report.details())
                        .build();
            };
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.boot.health.contributor.HealthIndicator")
    @ConditionalOnProperty(name = SWITCH, matchIfMissing = true)
    static class OnBoot4 {
        @Bean(BEAN_NAME)
        @ConditionalOnMissingBean(name = BEAN_NAME)
        org.springframework.boot.health.contributor.HealthIndicator indicator(
                Bloomgate gate, BloomgateProperties settings) {
            return () -> {
                Report report = Report.of(gate, settings);
                return org.springframework.boot.health.contributor.Health.status(report.status())
                        .withDetails(report.details())
                        .build();
            };
        }
    }
}
