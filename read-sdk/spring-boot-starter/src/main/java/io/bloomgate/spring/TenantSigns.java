package io.bloomgate.spring;

import com.google.common.base.Suppliers;
import io.bloomgate.sdk.Route;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.hibernate.SessionFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/**
 * Stops the start of an application in which one query can give different rows to different callers, unless it has a
 * {@link CacheScope}. The tenant is not taken from those beans, since it may be set only after the cache has been
 * asked. They are known by name, so that none of their libraries is needed.
 */
final class TenantSigns implements BeanPostProcessor {
    private static final Pattern SIGN = Pattern.compile("AbstractRoutingDataSource"
            + "|CurrentTenantIdentifierResolver|MultiTenantConnectionProvider"
            + "|(TenantLine|DynamicTableName|DataPermission)(Inner)?Interceptor");

    private static final Pattern MAY_HOLD_A_SIGN = Pattern.compile("DataSource|SqlSessionFactory|MybatisPlusInterceptor"
            + "|AbstractEntityManagerFactoryBean|LocalSessionFactoryBean");

    private static final List<String> HELD = List.of("targetDataSource", "interceptors");
    private static final List<String> HIBERNATES_SETTINGS = List.of("jpaPropertyMap", "hibernateProperties");
    private static final List<String> TENANT_SETTINGS =
            List.of("hibernate.tenant_identifier_resolver", "hibernate.multi_tenant_connection_provider");

    private final Supplier<Boolean> hasScope;

    TenantSigns(ListableBeanFactory beans) {
        hasScope = Suppliers.memoize(() -> Beans.count(beans, CacheScope.class) > 0);
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String beanName) {
        // A factory that starts in the background is checked when the application's start ends.
        if (supertypeOf(bean, MAY_HOLD_A_SIGN).isEmpty() || property(bean, "bootstrapExecutor") == null) {
            check(bean, beanName);
        }
        return bean;
    }

    void check(Object bean, String beanName) {
        if (hasScope.get()) {
            return;
        }
        Object made = supertypeOf(bean, MAY_HOLD_A_SIGN)
                .map(holder -> property(
                        bean, holder.equals("LocalSessionFactoryBean") ? "object" : "nativeEntityManagerFactory"))
                .orElse(bean);
        boolean isHibernates = TypeNames.of(made.getClass()).contains("SessionFactoryImplementor");
        refuseWithoutScope(
                beanName,
                Stream.concat(signsIn(bean), isHibernates ? HibernatesFilters.withParameters(made) : Stream.empty()));
    }

    /** A filter with parameters may be given the caller's tenant. This class is loaded only with Hibernate. */
    private static final class HibernatesFilters {
        static Stream<String> withParameters(Object sessionFactory) {
            SessionFactory factory = (SessionFactory) sessionFactory;
            return factory.getDefinedFilterNames().stream()
                    .filter(name -> !factory.getFilterDefinition(name)
                            .getParameterNames()
                            .isEmpty())
                    .map(name -> "the Hibernate filter '" + name + "'");
        }
    }

    private static void refuseWithoutScope(String beanName, Stream<String> signs) {
        signs.findFirst().ifPresent(sign -> {
            throw new IllegalStateException("""
                        Bean '%s' shows signs of tenants (%s), so a cache could give one tenant's rows to another. \
                        Make the tenant a part of every key:

                            @Bean CacheScope tenant() { return TenantContext::id; }

                        with your own way to the current tenant. If all callers may see the same rows, \
                        return CacheScope.NONE. It is in the package io.bloomgate.spring.""".formatted(beanName, sign));
        });
    }

    private static Stream<String> signsIn(Object bean) {
        Optional<String> sign = supertypeOf(bean, SIGN);
        if (sign.isPresent()) {
            return routesByHint(bean) ? Stream.empty() : sign.stream();
        }
        if (supertypeOf(bean, MAY_HOLD_A_SIGN).isEmpty()) {
            return Stream.empty();
        }
        Object holder = TypeNames.of(bean.getClass()).contains("SqlSessionFactory")
                ? Objects.requireNonNullElse(property(bean, "configuration"), bean)
                : bean;
        return Stream.concat(
                HELD.stream().flatMap(name -> elements(property(holder, name))).flatMap(TenantSigns::signsIn),
                HIBERNATES_SETTINGS.stream()
                        .flatMap(name -> elements(property(bean, name)))
                        .map(Object::toString)
                        .filter(TENANT_SETTINGS::contains));
    }

    /** Such a data source chooses only between the primary and its replicas. */
    private static boolean routesByHint(Object bean) {
        return property(bean, "resolvedDataSources") instanceof Map<?, ?> targets
                && !targets.isEmpty()
                && targets.keySet().stream().allMatch(Route.class::isInstance);
    }

    private static Optional<String> supertypeOf(Object bean, Pattern simpleName) {
        return TypeNames.of(bean.getClass()).stream()
                .filter(simpleName.asMatchPredicate())
                .findFirst();
    }

    /** Not through a {@code BeanWrapper}, which hides a property that can be closed. */
    private static @Nullable Object property(Object bean, String name) {
        Method getter = ReflectionUtils.findMethod(bean.getClass(), "get" + StringUtils.capitalize(name));
        return getter != null && Modifier.isPublic(getter.getModifiers()) && getter.trySetAccessible()
                ? ReflectionUtils.invokeMethod(getter, bean)
                : null;
    }

    /** A map's keys, a collection's elements, or else the value itself. */
    private static Stream<?> elements(@Nullable Object value) {
        if (value instanceof Map<?, ?> map) {
            return map.keySet().stream();
        }
        return value instanceof Collection<?> several ? several.stream() : Stream.ofNullable(value);
    }
}
