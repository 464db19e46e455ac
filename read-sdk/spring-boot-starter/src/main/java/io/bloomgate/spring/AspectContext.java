package io.bloomgate.spring;

import com.google.common.base.Throwables;
import com.google.common.reflect.Reflection;
import java.util.concurrent.Callable;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;

/** An {@code @Aspect}'s advice finds its join point in a thread-local, which the loader's thread would lack. */
final class AspectContext {
    private AspectContext() {}

    /** Gives the rest of the call this thread's join point, wherever it runs. */
    static Callable<?> carry(Callable<?> rest) {
        MethodInvocation current;
        try {
            current = ExposeInvocationInterceptor.currentInvocation();
        } catch (IllegalStateException noAspectOnThisCall) {
            return rest;
        }
        // The interceptor is the only way to set the thread-local, and it calls proceed on what it is given.
        MethodInvocation resumed = Reflection.newProxy(
                ProxyMethodInvocation.class,
                (proxy, method, arguments) ->
                        method.getName().equals("proceed") ? rest.call() : method.invoke(current, arguments));
        return () -> {
            try {
                return ExposeInvocationInterceptor.INSTANCE.invoke(resumed);
            } catch (Throwable failure) {
                Throwables.throwIfUnchecked(failure);
                throw new IllegalStateException(failure);
            }
        };
    }
}
