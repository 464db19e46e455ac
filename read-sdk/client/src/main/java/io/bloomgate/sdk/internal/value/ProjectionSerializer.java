package io.bloomgate.sdk.internal.value;

import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Stores what the getters of a Spring Data interface projection return. The copy is a proxy that returns the same. */
final class ProjectionSerializer extends CompositeSerializer {
    private static final String MARKER = "org.springframework.data.projection.TargetAware";

    private final Class<?> view;
    private final Map<Method, DeclaredType> getters = new LinkedHashMap<>();

    ProjectionSerializer(DeclaredType owner) {
        this.view = owner.raw();
        for (Method getter : Classes.getters(view)) {
            Classes.open(getter);
            getters.put(getter, owner.member(getter, getter.getGenericReturnType()));
        }
    }

    /** Whether it is an application's interface whose abstract methods are all getters. */
    static boolean fits(Class<?> type) {
        return type.isInterface()
                && !Classes.isOfJdk(type)
                && Classes.getters(type).stream()
                        .allMatch(method -> method.getParameterCount() == 0 && method.getReturnType() != void.class);
    }

    static Optional<Class<?>> interfaceOf(Class<?> actual) {
        return Stream.of(actual.getInterfaces()).findFirst().filter(view -> Proxy.isProxyClass(actual) && fits(view));
    }

    @Override
    void writeParts(Traversal kryo, Output out, Object value) throws ReflectiveOperationException {
        // The getters of any other proxy may call a service.
        if (!(Proxy.getInvocationHandler(value) instanceof Copy)
                && Stream.of(value.getClass().getInterfaces())
                        .noneMatch(each -> each.getName().equals(MARKER))) {
            throw Refusal.ofClass(value.getClass(), "a proxy, which is code and not data");
        }
        for (Map.Entry<Method, DeclaredType> getter : getters.entrySet()) {
            getter.getValue()
                    .write(
                            kryo,
                            out,
                            getter.getKey().invoke(value),
                            "." + getter.getKey().getName() + "()");
        }
    }

    @Override
    Object readParts(Traversal kryo, Input in) {
        Map<String, @Nullable Object> values = new LinkedHashMap<>();
        getters.forEach(
                (getter, type) -> values.put(getter.getName(), type.read(kryo, in, "." + getter.getName() + "()")));
        return Proxy.newProxyInstance(view.getClassLoader(), new Class<?>[] {view}, new Copy(view, values));
    }

    private record Copy(Class<?> view, Map<String, @Nullable Object> values) implements InvocationHandler {
        @Override
        public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments) throws Throwable {
            if (method.isDefault()) {
                // InvocationHandler.invokeDefault refuses an interface that is not public.
                Class<?> declarer = method.getDeclaringClass();
                return MethodHandles.privateLookupIn(declarer, MethodHandles.lookup())
                        .unreflectSpecial(method, declarer)
                        .asFixedArity()
                        .bindTo(proxy)
                        .invokeWithArguments(arguments == null ? new Object[0] : arguments);
            }
            if (method.getDeclaringClass() != Object.class) {
                return values.get(method.getName());
            }
            // What is left is hashCode, toString, and equals with its one argument.
            return arguments == null
                    ? method.invoke(this)
                    : proxy.getClass().isInstance(arguments[0]) && equals(Proxy.getInvocationHandler(arguments[0]));
        }
    }
}
