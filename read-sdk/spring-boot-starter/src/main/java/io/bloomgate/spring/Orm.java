package io.bloomgate.spring;

import io.bloomgate.sdk.Codec;
import io.bloomgate.sdk.ValueType;
import java.util.concurrent.Callable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.util.ClassUtils;

/** What the caches must know of an ORM. A resource is one that Spring has bound to the thread. */
interface Orm {
    Orm NONE = new Orm() {};

    /** For the ORMs on the class path. It asks for no bean before a cached method is called. */
    static Orm of(ListableBeanFactory beans) {
        Orm jpa = isPresent("org.hibernate.Session") && isPresent("org.springframework.orm.jpa.EntityManagerHolder")
                ? new HibernateOrm(beans)
                : NONE;
        return isPresent("org.mybatis.spring.SqlSessionHolder") ? new MyBatisOrm(beans, jpa) : jpa;
    }

    private static boolean isPresent(String className) {
        return ClassUtils.isPresent(className, Orm.class.getClassLoader());
    }

    /** Whether it is a session that holds neither a connection nor an entity. */
    default boolean isUnusedSession(Object resource) {
        return false;
    }

    /**
     * Whether this thread's session sees other rows than a new session would. Such a caller must neither read nor fill
     * the cache, and its method must run in its own session.
     */
    default boolean filtersRows() {
        return false;
    }

    /**
     * Runs a load whose result may be stored, so that it reads the database, and nothing that the caller's session or
     * the ORM's own caches hold. It uses the caller's connection and transaction, if there are any. Loads may nest.
     *
     * @param onEntitiesApart is run if the load has left entities in a session that stood in for the caller's
     */
    default <T> T isolated(Callable<T> load, Runnable onEntitiesApart) throws Exception {
        return load.call();
    }

    default <V> Codec<V> codec(ValueType<V> type) {
        return Codec.defaultFor(type);
    }
}
