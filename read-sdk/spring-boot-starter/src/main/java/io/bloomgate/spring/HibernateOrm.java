package io.bloomgate.spring;

import com.google.common.base.Suppliers;
import io.bloomgate.sdk.Codec;
import io.bloomgate.sdk.ValueType;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.PersistenceException;
import org.hibernate.Session;
import org.hibernate.engine.spi.SessionImplementor;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.orm.jpa.EntityManagerHolder;

/** Hibernate 6 and 7. It is loaded only if they are there. */
final class HibernateOrm implements Orm {
    private final LazyAssociations lazyAssociations;

    HibernateOrm(ObjectProvider<EntityManagerFactory> factories) {
        lazyAssociations =
                new LazyAssociations(Suppliers.memoize(() -> factories.stream().toList()));
    }

    private static @Nullable SessionImplementor sessionOf(Object resource) {
        return resource instanceof EntityManagerHolder holder
                        && holder.getEntityManager().getDelegate() instanceof SessionImplementor session
                ? session
                : null;
    }

    @Override
    public boolean isUnusedSession(Object resource) {
        SessionImplementor session = sessionOf(resource);
        return session != null
                && !session.getJdbcCoordinator().getLogicalConnection().isPhysicallyConnected()
                && session.getStatistics().getEntityCount() == 0;
    }

    @Override
    public boolean hasUnsavedChanges(Object resource) {
        Session session = sessionOf(resource);
        try {
            return session != null && session.isDirty();
        } catch (PersistenceException | IllegalStateException couldNotEvenBeFlushed) {
            return true;
        }
    }

    @Override
    public <V> Codec<V> codec(ValueType<V> type) {
        return Codec.defaultFor(type, lazyAssociations);
    }
}
