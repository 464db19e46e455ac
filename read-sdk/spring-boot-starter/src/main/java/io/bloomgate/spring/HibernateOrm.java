package io.bloomgate.spring;

import com.google.common.base.Suppliers;
import com.google.common.io.Closer;
import io.bloomgate.sdk.Codec;
import io.bloomgate.sdk.ValueType;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.hibernate.HibernateException;
import org.hibernate.Session;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.internal.FilterImpl;
import org.hibernate.resource.jdbc.internal.LogicalConnectionManagedImpl;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.orm.jpa.AbstractEntityManagerFactoryBean;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** The part of {@link Orm} for Hibernate 6 and 7. It is used only if Hibernate is on the class path. */
final class HibernateOrm {
    private static final Logger LOG = LoggerFactory.getLogger(HibernateOrm.class);

    private final LazyAssociations lazyAssociations;
    private final Supplier<?> watchOfNewSessions;

    HibernateOrm(ListableBeanFactory beans) {
        lazyAssociations = new LazyAssociations(
                () -> beans.getBeanProvider(EntityManagerFactory.class).stream().toList());
        watchOfNewSessions = Suppliers.memoize(() -> {
            beans.getBeanProvider(AbstractEntityManagerFactoryBean.class).forEach(HibernateOrm::watchNewSessions);
            return true;
        });
    }

    /** Makes the sessions that Spring opens during a load, as for a new transaction, skip the second-level cache. */
    @SuppressWarnings("unchecked") // The field's own type.
    private static void watchNewSessions(AbstractEntityManagerFactoryBean factory) {
        // Spring has no getter for the application's own initializer, which must still run.
        var own =
                (Consumer<EntityManager>) new DirectFieldAccessor(factory).getPropertyValue("entityManagerInitializer");
        Consumer<EntityManager> watch = session -> {
            if (Orm.isLoading()) {
                LoadSession.ignoreSecondLevelCache(session);
            }
        };
        factory.setEntityManagerInitializer(own == null ? watch : own.andThen(watch));
    }

    boolean isUnusedSession(Object resource) {
        SessionImplementor session = LoadSession.sessionOf(resource);
        return session != null
                && !session.getJdbcCoordinator().getLogicalConnection().isPhysicallyConnected()
                && session.getStatistics().getEntityCount() == 0;
    }

    boolean filtersRows() {
        for (Object resource :
                TransactionSynchronizationManager.getResourceMap().values()) {
            if (hasOwnFilters(LoadSession.sessionOf(resource))) {
                return true;
            }
        }
        return false;
    }

    /** A session takes a new connection when it next needs one. One that was given its connection could not. */
    void releaseIdleConnections() {
        for (Object resource :
                TransactionSynchronizationManager.getResourceMap().values()) {
            SessionImplementor session = LoadSession.sessionOf(resource);
            if (session != null
                    && session.isOpen()
                    && !session.isTransactionInProgress()
                    && session.getJdbcCoordinator().getLogicalConnection() instanceof LogicalConnectionManagedImpl held
                    && !held.getResourceRegistry().hasRegisteredResources()) {
                try {
                    held.manualDisconnect();
                } catch (HibernateException e) {
                    LOG.warn("A session's connection failed as it went back to its pool.", e);
                }
            }
        }
    }

    /** A new session has filters too: the tenant's, and those that are enabled automatically. */
    private static boolean hasOwnFilters(@Nullable Session session) {
        if (session == null
                || session.getSessionFactory().getDefinedFilterNames().isEmpty()) {
            return false;
        }
        try (Session plain = session.sessionWithOptions().openSession()) {
            return !filters(session).equals(filters(plain));
        }
    }

    /** The parameters of each enabled filter, by its name. */
    private static Map<String, Object> filters(Session session) {
        Map<String, Object> filters = new HashMap<>();
        for (String name :
                ((SessionImplementor) session).getLoadQueryInfluencers().getEnabledFilterNames()) {
            filters.put(name, ((FilterImpl) session.getEnabledFilter(name)).getParameters());
        }
        return filters;
    }

    <T> T inOwnSessions(Callable<T> load, Runnable onEntitiesApart) throws Exception {
        Object unused = watchOfNewSessions.get();
        try (Closer sessions = Closer.create()) {
            holders().forEach(holder -> sessions.register(new LoadSession(holder, onEntitiesApart)));
            return load.call();
        }
    }

    private static List<EntityManagerHolder> holders() {
        return TransactionSynchronizationManager.getResourceMap().values().stream()
                .filter(resource -> LoadSession.sessionOf(resource) != null)
                .map(EntityManagerHolder.class::cast)
                .toList();
    }

    <V> Codec<V> codec(ValueType<V> type) {
        return Codec.defaultFor(type, lazyAssociations);
    }
}
