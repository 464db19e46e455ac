package io.bloomgate.spring;

import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.JdbcWatcher;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.ConnectionBuilder;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.aop.Pointcut;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.aop.support.StaticMethodMatcherPointcut;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.BeanFactoryAware;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.core.PriorityOrdered;
import org.springframework.util.ClassUtils;

/**
 * Has {@link Statements} watch the connections of each {@code DataSource} bean. The bean keeps its class. If that
 * cannot be subclassed, a bean that is declared by an interface keeps its interfaces, and any other is left as it is.
 */
final class DataSourceWatch implements BeanPostProcessor, BeanFactoryAware, PriorityOrdered {
    private static final Logger LOG = LoggerFactory.getLogger(DataSourceWatch.class);

    private final OwnWrites ownWrites = new OwnWrites();
    private final Statements statements = new Statements(ownWrites);
    private final Set<String> seen = ConcurrentHashMap.newKeySet();

    @SuppressWarnings("NullAway.Init") // Spring sets it before any other call.
    private ConfigurableListableBeanFactory beans;

    /** To autowire it, Spring would make each factory bean to learn its type, and so make data sources too early. */
    @Override
    public void setBeanFactory(BeanFactory factory) {
        beans = (ConfigurableListableBeanFactory) factory;
    }

    OwnWrites ownWrites() {
        return ownWrites;
    }

    Statements statements() {
        return statements;
    }

    /** A {@link PriorityOrdered} is made before ordinary post-processors, which may need a data source. */
    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    /** Finds the data sources that were made too early for post-processors to see. */
    void noteMissedBeans() {
        // A lazy one is made in the middle of the first load, too late for that load to follow its tables.
        if (Beans.count(beans, DataSource.class) > 0) {
            statements.addDataSource(true);
        }
        for (String name : beans.getSingletonNames()) {
            if (beans.getSingleton(name) instanceof DataSource && seen.add(name)) {
                noteUnwatched(name, "it was made before the post-processors");
            }
        }
    }

    private void noteUnwatched(String beanName, String reason) {
        statements.addDataSource(false);
        LOG.warn(
                "Bloomgate cannot watch data source '{}', since {}. Its writes outside Spring's transactions are not"
                        + " announced, unless you wrap it with Bloomgate.watch.",
                beanName,
                reason);
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String beanName) {
        if (bean instanceof Bloomgate gate) {
            statements.addGate(gate);
        }
        if (!(bean instanceof DataSource dataSource)) {
            return bean;
        }
        seen.add(beanName);
        boolean keepsClass = canBeSubclassed(ClassUtils.getUserClass(bean));
        if (!keepsClass && !Proxy.isProxyClass(bean.getClass()) && !isDeclaredByInterface(beanName)) {
            noteUnwatched(beanName, "it is declared by a class that cannot be subclassed, or has a final method");
            return bean;
        }
        statements.addDataSource(true);
        ProxyFactory watched = new ProxyFactory(bean);
        watched.setProxyTargetClass(keepsClass);
        advise(
                watched,
                method -> gives(method, "getConnection", Connection.class),
                call -> call.proceed() instanceof Connection connection ? statements.watch(connection) : null);
        advise(
                watched,
                method -> gives(method, "createConnectionBuilder", ConnectionBuilder.class),
                call -> statements.watch(dataSource).createConnectionBuilder());
        advise(
                watched,
                method -> List.of(method.getParameterTypes()).contains(Connection.class),
                DataSourceWatch::withPoolsOwnConnections);
        return watched.getProxy(beans.getBeanClassLoader());
    }

    /** Only a pointcut sees the method as it was called. An interceptor is given the one behind a bridge. */
    private static void advise(ProxyFactory proxy, Predicate<Method> applies, MethodInterceptor advice) {
        Pointcut methods = new StaticMethodMatcherPointcut() {
            @Override
            public boolean matches(Method method, Class<?> target) {
                return applies.test(method);
            }
        };
        proxy.addAdvisor(new DefaultPointcutAdvisor(methods, advice));
    }

    /** Leaves out Druid's {@code getConnection} that returns its own class, which a proxy could not stand in for. */
    private static boolean gives(Method method, String name, Class<?> type) {
        return method.getName().equals(name) && method.getReturnType() == type;
    }

    /** A pool knows only its own connections, as when it is asked to evict one, or whether one should be closed. */
    private static @Nullable Object withPoolsOwnConnections(MethodInvocation call) throws Throwable {
        Object[] arguments = call.getArguments();
        for (int nth = 0; nth < arguments.length; nth++) {
            if (arguments[nth] instanceof Connection connection) {
                arguments[nth] = JdbcWatcher.unwatched(connection);
            }
        }
        return call.proceed();
    }

    private boolean isDeclaredByInterface(String beanName) {
        Method factory = beans.containsBeanDefinition(beanName)
                        && beans.getMergedBeanDefinition(beanName) instanceof RootBeanDefinition definition
                ? definition.getResolvedFactoryMethod()
                : null;
        return factory != null && factory.getReturnType().isInterface();
    }

    /** A final method would run on the proxy's own, empty fields. */
    private static boolean canBeSubclassed(Class<?> type) {
        return !Modifier.isFinal(type.getModifiers())
                && !type.isSealed()
                && Stream.of(type.getDeclaredConstructors()).anyMatch(made -> !Modifier.isPrivate(made.getModifiers()))
                && Stream.of(type.getMethods())
                        .filter(method -> method.getDeclaringClass() != Object.class)
                        .noneMatch(method -> Modifier.isFinal(method.getModifiers()));
    }
}
