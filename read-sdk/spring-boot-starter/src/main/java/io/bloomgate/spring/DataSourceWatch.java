package io.bloomgate.spring;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import javax.sql.DataSource;
import net.ttddyy.dsproxy.ConnectionInfo;
import net.ttddyy.dsproxy.ExecutionInfo;
import net.ttddyy.dsproxy.QueryInfo;
import net.ttddyy.dsproxy.listener.NoOpQueryExecutionListener;
import net.ttddyy.dsproxy.proxy.ProxyConfig;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.Pointcut;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.aop.support.StaticMethodMatcherPointcut;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;
import org.springframework.util.ClassUtils;

/** Makes each {@code DataSource} bean tell {@link Statements} what it runs. The bean keeps its class. */
final class DataSourceWatch implements BeanPostProcessor, PriorityOrdered {
    /** Leaves out Druid's {@code getConnection} that returns its own class, which a proxy could not stand in for. */
    private static final Pointcut GIVES_A_CONNECTION = new StaticMethodMatcherPointcut() {
        @Override
        public boolean matches(Method method, Class<?> target) {
            return method.getName().equals("getConnection") && method.getReturnType() == Connection.class;
        }
    };

    private final Statements statements = new Statements();
    private final Set<String> seen = ConcurrentHashMap.newKeySet();

    private final ProxyConfig noting = ProxyConfig.Builder.create()
            .queryListener(new NoOpQueryExecutionListener() {
                @Override
                public void afterQuery(ExecutionInfo execution, List<QueryInfo> queries) {
                    queries.forEach(query -> statements.note(query.getQuery()));
                }
            })
            .build();

    Statements statements() {
        return statements;
    }

    /** A {@link PriorityOrdered} is made before ordinary post-processors, which may need a data source. */
    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    void noteIfMissed(Object bean, String beanName) {
        if (bean instanceof DataSource && !seen.contains(beanName)) {
            statements.addDataSource(false);
        }
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String beanName) {
        if (!(bean instanceof DataSource)) {
            return bean;
        }
        seen.add(beanName);
        boolean isWatched = canBeProxied(ClassUtils.getUserClass(bean));
        statements.addDataSource(isWatched);
        if (!isWatched) {
            return bean;
        }
        ProxyFactory watched = new ProxyFactory(bean);
        watched.setProxyTargetClass(true);
        watched.addAdvisor(new DefaultPointcutAdvisor(GIVES_A_CONNECTION, (MethodInterceptor)
                call -> noting.getJdbcProxyFactory()
                        .createConnection((Connection) call.proceed(), new ConnectionInfo(), noting)));
        return watched.getProxy();
    }

    /** A final method would run on the proxy's own, empty fields. */
    private static boolean canBeProxied(Class<?> type) {
        return Proxy.isProxyClass(type)
                || (!Modifier.isFinal(type.getModifiers())
                        && Stream.of(type.getMethods())
                                .filter(method -> method.getDeclaringClass() != Object.class)
                                .noneMatch(method -> Modifier.isFinal(method.getModifiers())));
    }
}
