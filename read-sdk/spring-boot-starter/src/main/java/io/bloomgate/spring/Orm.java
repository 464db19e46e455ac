package io.bloomgate.spring;

import io.bloomgate.sdk.Codec;
import io.bloomgate.sdk.ValueType;
import java.lang.reflect.Method;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * What the caches need from the ORMs on the class path. It asks for no bean before a cached method is called. A
 * resource is an object that Spring has bound to the thread.
 */
final class Orm {
    private static final String PAGE_HELPER = "com.github.pagehelper.page.PageMethod";
    private static final ThreadLocal<Boolean> IS_LOADING = ThreadLocal.withInitial(() -> false);

    /**
     * PageHelper cuts a thread's next query to the page that it has started. A hit would leave that to a later query.
     */
    private static final @Nullable Method STARTED_PAGE = isPresent(PAGE_HELPER)
            ? ClassUtils.getMethod(ClassUtils.resolveClassName(PAGE_HELPER, Orm.class.getClassLoader()), "getLocalPage")
            : null;

    private final @Nullable HibernateOrm hibernate;
    private final @Nullable MyBatisOrm myBatis;

    Orm(ListableBeanFactory beans) {
        hibernate = isPresent("org.hibernate.Session") && isPresent("org.springframework.orm.jpa.EntityManagerHolder")
                ? new HibernateOrm(beans)
                : null;
        myBatis = isPresent("org.mybatis.spring.SqlSessionHolder") ? new MyBatisOrm(beans) : null;
    }

    private static boolean isPresent(String className) {
        return ClassUtils.isPresent(className, Orm.class.getClassLoader());
    }

    /** True while this thread is in {@link #isolated}. */
    static boolean isLoading() {
        return IS_LOADING.get();
    }

    /** True if the resource is a session that holds neither a connection nor an entity. */
    boolean isUnusedSession(Object resource) {
        return hibernate != null && hibernate.isUnusedSession(resource);
    }

    /**
     * Whether this thread's session sees other rows than a new session would. Such a caller must neither read nor fill
     * the cache, and its method must run in its own session.
     */
    boolean filtersRows() {
        return (hibernate != null && hibernate.filtersRows())
                || (STARTED_PAGE != null && ReflectionUtils.invokeMethod(STARTED_PAGE, null) != null);
    }

    /**
     * Runs a load whose result may be stored, so that it reads the database, and nothing that the caller's session or
     * the ORM's own caches hold. It uses the caller's connection and transaction, if there are any. Loads may nest.
     *
     * @param onEntitiesApart is run if the load has left entities in a session that stood in for the caller's
     */
    <T> T isolated(Callable<T> load, Runnable onEntitiesApart) throws Exception {
        if (myBatis != null) {
            myBatis.prepareLoad();
        }
        boolean wasLoading = isLoading();
        IS_LOADING.set(true);
        try {
            return hibernate == null ? load.call() : hibernate.inOwnSessions(load, onEntitiesApart);
        } finally {
            IS_LOADING.set(wasLoading);
        }
    }

    /** Gives back the connections that this thread's sessions hold between transactions, as under open-in-view. */
    void releaseIdleConnections() {
        if (hibernate != null) {
            hibernate.releaseIdleConnections();
        }
    }

    <V> Codec<V> codec(ValueType<V> type) {
        return hibernate == null ? Codec.defaultFor(type) : hibernate.codec(type);
    }
}
