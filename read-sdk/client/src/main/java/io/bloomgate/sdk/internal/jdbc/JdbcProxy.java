package io.bloomgate.sdk.internal.jdbc;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import org.jspecify.annotations.Nullable;

/** Stands in for one JDBC object. A proxy equals only itself, and throws what its target threw. */
abstract class JdbcProxy<T> implements InvocationHandler {
    private static final Object[] NO_ARGUMENTS = {};

    private final T target;

    JdbcProxy(T target) {
        this.target = target;
    }

    final T target() {
        return target;
    }

    final Object newProxy(Class<?>... interfaces) {
        return Proxy.newProxyInstance(JdbcProxy.class.getClassLoader(), interfaces, this);
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public final @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] given) throws Throwable {
        Object[] arguments = given == null ? NO_ARGUMENTS : given;
        return switch (method.getName()) {
            case "equals" -> proxy == arguments[0];
            case "hashCode" -> System.identityHashCode(proxy);
            case "isWrapperFor" -> instanceOf(arguments[0], proxy) != null ? true : forward(method, arguments);
            case "unwrap" -> {
                Object own = instanceOf(arguments[0], proxy);
                yield own != null ? own : forward(method, arguments);
            }
            default -> handle(proxy, method, arguments);
        };
    }

    /** The proxy if it has that type, so that the caller stays watched; else the target if that has; else null. */
    private @Nullable Object instanceOf(@Nullable Object wanted, Object proxy) {
        if (!(wanted instanceof Class<?> type)) {
            return null;
        }
        return type.isInstance(proxy) ? proxy : type.isInstance(target) ? target : null;
    }

    abstract @Nullable Object handle(Object proxy, Method method, Object[] arguments) throws Throwable;

    final @Nullable Object forward(Method method, Object[] arguments) throws Throwable {
        try {
            return method.invoke(target, arguments);
        } catch (InvocationTargetException e) {
            throw requireNonNull(e.getCause());
        }
    }
}
