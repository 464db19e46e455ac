package io.bloomgate.e2e.spring;

import io.bloomgate.spring.BloomgateAutoConfiguration;
import java.util.List;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** Starts Spring Boot with the starter, and limits so long that a busy machine never reaches them. */
@ImportAutoConfiguration({BloomgateAutoConfiguration.class, AopAutoConfiguration.class})
public class Application {
    public static ConfigurableApplicationContext start(List<Class<?>> beans, String... properties) {
        return new SpringApplicationBuilder(Application.class)
                .sources(beans.toArray(Class<?>[]::new))
                .web(WebApplicationType.NONE)
                .bannerMode(Banner.Mode.OFF)
                .logStartupInfo(false)
                .properties("bloomgate.fence-wait=2m", "bloomgate.redis-timeout=2m")
                .properties(properties)
                .run();
    }
}
