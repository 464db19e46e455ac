package io.bloomgate.spring;

import static com.google.common.reflect.Reflection.newProxy;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.MapMaker;
import jakarta.persistence.CacheRetrieveMode;
import jakarta.persistence.CacheStoreMode;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityTransaction;
import java.io.Closeable;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import org.hibernate.FlushMode;
import org.hibernate.Session;
import org.hibernate.SessionEventListener;
import org.hibernate.engine.spi.SessionImplementor;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.orm.jpa.EntityManagerFactoryUtils;
import org.springframework.orm.jpa.EntityManagerHolder;

/**
 * A Hibernate session that stands in for the caller's during one load. It begins empty, so the load sees none of the
 * caller's changes and none of the associations that the caller has fetched. It has the caller's tenant, and borrows
 * the caller's connection, and with it the caller's snapshot.
 *
 * <p>It is opened at its first use, so a load that needs no Hibernate takes no connection. It flushes only in a
 * read-write transaction that the load itself begins. After the load it stays open as long as the caller's session, so
 * that the result's lazy associations still load.
 *
 * <p>Hibernate's own way of sharing a connection, {@code sessionWithOptions().connection()}, would not do: a commit of
 * either session flushes both, and since Hibernate 7 so does a flush of the caller's.
 */
final class LoadSession implements InvocationHandler, Closeable {
    /** The field is replaced, not the holder, since Spring's transactions keep their state in that and refer to it. */
    private static final String HOLDERS_FIELD = "entityManager";

    /** The load sessions of each caller's session. Held weakly, so a long transaction keeps only those in use. */
    private static final Map<Session, Set<Session>> STILL_OPEN =
            new MapMaker().weakKeys().makeMap();

    private final EntityManagerHolder holder;
    private final EntityManager replaced;
    private final SessionImplementor callers;
    private final boolean isInCallersTransaction;
    private final Runnable onEntitiesApart;
    private @Nullable SessionImplementor opened;
    /** Tells Hibernate that a transaction is under way. Its end does not reach the database. */
    private @Nullable EntityTransaction joined;

    /** Takes the place of the holder's session until {@link #close}. */
    LoadSession(EntityManagerHolder holder, Runnable onEntitiesApart) {
        this.onEntitiesApart = onEntitiesApart;
        this.holder = holder;
        this.replaced = holder.getEntityManager();
        this.callers = requireNonNull(sessionOf(holder));
        this.isInCallersTransaction = callers.isTransactionInProgress();
        new DirectFieldAccessor(holder).setPropertyValue(HOLDERS_FIELD, newProxy(Session.class, this));
    }

    /** Null unless the resource holds a session of Hibernate's. For a stand-in that is not open yet, the caller's. */
    static @Nullable SessionImplementor sessionOf(Object resource) {
        if (!(resource instanceof EntityManagerHolder holder)) {
            return null;
        }
        EntityManager held = holder.getEntityManager();
        if (Proxy.isProxyClass(held.getClass()) && Proxy.getInvocationHandler(held) instanceof LoadSession standIn) {
            return standIn.opened == null ? standIn.callers : standIn.opened;
        }
        return held.getDelegate() instanceof SessionImplementor session ? session : null;
    }

    /** These also cover the query cache. {@code find} does not go by {@link Session#setCacheMode}. */
    static void ignoreSecondLevelCache(EntityManager session) {
        session.setProperty("jakarta.persistence.cache.retrieveMode", CacheRetrieveMode.BYPASS);
        session.setProperty("jakarta.persistence.cache.storeMode", CacheStoreMode.BYPASS);
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
        if (opened == null) {
            opened = open();
        }
        return AopUtils.invokeJoinpointUsingReflection(opened, method, arguments);
    }

    private SessionImplementor open() {
        Session session = ((Session) callers)
                .sessionWithOptions()
                .connection(newProxy(Connection.class, this::onConnection))
                .openSession();
        STILL_OPEN.computeIfAbsent(callers, LoadSession::closedAtTheEndOf).add(session);
        session.setHibernateFlushMode(FlushMode.MANUAL);
        ignoreSecondLevelCache(session);
        // Under JTA it has joined by itself.
        if (isInCallersTransaction && !session.isJoinedToTransaction()) {
            joined = ((EntityManager) session).getTransaction();
            joined.begin();
        }
        return (SessionImplementor) session;
    }

    /** Asks for the connection each time, since the caller's session may return it to the pool between transactions. */
    private @Nullable Object onConnection(Object proxy, Method method, Object[] arguments) throws Throwable {
        if (joined != null
                && (method.getName().equals("commit") || method.getName().equals("rollback"))) {
            return null;
        }
        return AopUtils.invokeJoinpointUsingReflection(
                callers.getJdbcCoordinator().getLogicalConnection().getPhysicalConnection(), method, arguments);
    }

    private static Set<Session> closedAtTheEndOf(Session callers) {
        Set<Session> sessions =
                Collections.newSetFromMap(new MapMaker().weakKeys().makeMap());
        // A proxy, since Hibernate 6.1's interface has no default methods, and 7 deprecates its base class.
        callers.addEventListeners(newProxy(SessionEventListener.class, (listener, event, arguments) -> {
            if (event.getName().equals("end")) {
                sessions.forEach(EntityManagerFactoryUtils::closeEntityManager);
            }
            return null;
        }));
        return sessions;
    }

    /** Gives the caller its own session back. */
    @Override
    public void close() {
        new DirectFieldAccessor(holder).setPropertyValue(HOLDERS_FIELD, replaced);
        if (opened != null) {
            opened.setHibernateFlushMode(FlushMode.MANUAL);
            if (opened.getStatistics().getEntityCount() > 0) {
                onEntitiesApart.run();
            }
        }
        if (joined != null && joined.getRollbackOnly()) {
            callers.markForRollbackOnly();
            joined.rollback();
        } else if (joined != null) {
            joined.commit();
        }
    }
}
