package io.bloomgate.e2e.spring;

import io.bloomgate.spring.BloomgateAutoConfiguration;
import jakarta.servlet.Filter;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServlet;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.boot.ApplicationContextFactory;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.mock.web.MockFilterChain;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.mock.web.MockHttpServletResponse;
import org.springframework.web.context.support.GenericWebApplicationContext;

/** Starts Spring Boot with the starter, and limits so long that a busy machine never reaches them. */
@ImportAutoConfiguration({BloomgateAutoConfiguration.class, AopAutoConfiguration.class})
public class Application {
    public static ConfigurableApplicationContext start(List<Class<?>> beans, String... properties) {
        return start(Application.class, beans, properties);
    }

    /** Runs the work as the application's servlet filters would run a request. */
    static <T> T request(ApplicationContext context, String method, Supplier<T> work) {
        return request(context, new MockHttpServletRequest(method, "/"), work);
    }

    static <T> T request(ApplicationContext context, ServletRequest given, Supplier<T> work) {
        AtomicReference<T> result = new AtomicReference<>();
        serve(context, given, new MockHttpServletResponse(), (request, response, chain) -> result.set(work.get()));
        return result.get();
    }

    /** @param last stands in for the servlet */
    static void serve(ApplicationContext context, ServletRequest request, ServletResponse response, Filter last) {
        Filter[] filters = Stream.concat(context.getBeanProvider(Filter.class).orderedStream(), Stream.of(last))
                .toArray(Filter[]::new);
        try {
            new MockFilterChain(new HttpServlet() {}, filters).doFilter(request, response);
        } catch (IOException | ServletException e) {
            throw new IllegalStateException(e);
        }
    }

    static ConfigurableApplicationContext start(Class<?> main, List<Class<?>> beans, String... properties) {
        return new SpringApplicationBuilder(main)
                .sources(beans.toArray(Class<?>[]::new))
                .web(WebApplicationType.SERVLET)
                .contextFactory(ApplicationContextFactory.of(GenericWebApplicationContext::new))
                .bannerMode(Banner.Mode.OFF)
                .logStartupInfo(false)
                .properties("bloomgate.fence-wait=2m", "bloomgate.redis-timeout=2m")
                .properties(properties)
                .run();
    }
}
