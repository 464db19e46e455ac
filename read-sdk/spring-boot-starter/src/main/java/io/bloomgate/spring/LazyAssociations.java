package io.bloomgate.spring;

import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import io.bloomgate.sdk.LazyValues;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.EntityNotFoundException;
import jakarta.persistence.metamodel.Attribute;
import jakarta.persistence.metamodel.EntityType;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import org.hibernate.Hibernate;
import org.hibernate.bytecode.enhance.spi.interceptor.EnhancementAsProxyLazinessInterceptor;
import org.hibernate.bytecode.enhance.spi.interceptor.LazyAttributeLoadingInterceptor;
import org.hibernate.collection.spi.LazyInitializable;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.engine.spi.PersistentAttributeInterceptable;
import org.hibernate.engine.spi.PersistentAttributeInterceptor;
import org.hibernate.proxy.HibernateProxy;
import org.hibernate.proxy.LazyInitializer;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.core.CollectionFactory;
import org.springframework.orm.jpa.EntityManagerFactoryUtils;

/**
 * Keeps an association that Hibernate has not loaded as a reference. In the copy that a hit gives, it is still lazy,
 * and loads through the caller's own session. So the cache neither pulls in the whole graph nor holds stale parts of
 * it.
 */
final class LazyAssociations implements LazyValues {
    /** A name from Redis is looked up among the mapped entities, so it can load no class. */
    private record Entity(EntityManagerFactory factory, Class<?> type) {}

    private final Supplier<Map<String, Entity>> entities;

    LazyAssociations(Supplier<List<EntityManagerFactory>> factories) {
        entities = Suppliers.memoize(() -> {
            Map<String, Entity> byName = new HashMap<>();
            for (EntityManagerFactory factory : factories.get()) {
                for (EntityType<?> entity : factory.getMetamodel().getEntities()) {
                    // Envers maps entities that have no class.
                    if (entity.getJavaType() != null) {
                        byName.putIfAbsent(entity.getJavaType().getName(), new Entity(factory, entity.getJavaType()));
                    }
                }
            }
            return byName;
        });
    }

    /** The entity's name and id; and for a collection, those of its owner and the path of its field. */
    @Override
    public @Nullable Object describe(Object value) {
        if (value instanceof HibernateProxy proxy && !Hibernate.isInitialized(proxy)) {
            LazyInitializer target = proxy.getHibernateLazyInitializer();
            return List.of(target.getEntityName(), target.getInternalIdentifier());
        }
        if (value instanceof PersistentCollection<?> collection && !collection.wasInitialized()) {
            Object owner = requireNonNull(collection.getOwner());
            Class<?> declarer = Hibernate.getClass(owner);
            while (!requireNonNull(collection.getRole()).startsWith(declarer.getName() + ".")) {
                declarer = declarer.getSuperclass();
            }
            String name = Hibernate.getClass(owner).getName();
            return List.of(
                    name,
                    entity(name).factory().getPersistenceUnitUtil().getIdentifier(owner),
                    collection.getRole().substring(declarer.getName().length() + 1));
        }
        if (value instanceof PersistentAttributeInterceptable enhanced) {
            return describeEnhanced(enhanced.$$_hibernate_getInterceptor(), value);
        }
        // A cached method may return what another's hit gave it.
        return Proxy.isProxyClass(value.getClass()) && Proxy.getInvocationHandler(value) instanceof LazyCollection lazy
                ? lazy.description
                : null;
    }

    /** Bytecode enhancement makes an entity its own proxy, whose fields are null until they are first read. */
    private @Nullable Object describeEnhanced(@Nullable PersistentAttributeInterceptor interceptor, Object value) {
        if (interceptor instanceof EnhancementAsProxyLazinessInterceptor proxy && !Hibernate.isInitialized(value)) {
            return List.of(value.getClass().getName(), proxy.getIdentifier());
        }
        if (interceptor instanceof LazyAttributeLoadingInterceptor) {
            Entity entity = entity(Hibernate.getClass(value).getName());
            List<String> unloaded = entity.factory().getMetamodel().entity(entity.type()).getAttributes().stream()
                    .map(Attribute::getName)
                    .filter(name -> !Hibernate.isPropertyInitialized(value, name))
                    .toList();
            checkState(
                    unloaded.isEmpty(),
                    "its lazy attributes %s have not been loaded. Read them in the cached method",
                    unloaded);
        }
        return null;
    }

    @Override
    public Object restore(Class<?> declared, Object description) {
        List<?> parts = (List<?>) description;
        Entity entity = entity((String) parts.get(0));
        return parts.size() == 2
                ? inSession(entity, session -> session.getReference(entity.type(), parts.get(1)))
                : Proxy.newProxyInstance(
                        LazyInitializable.class.getClassLoader(),
                        new Class<?>[] {declared, LazyInitializable.class},
                        new LazyCollection(entity, parts));
    }

    private Entity entity(String name) {
        return requireNonNull(entities.get().get(name), name);
    }

    private static Object inSession(Entity entity, Function<EntityManager, Object> action) {
        EntityManager callers = EntityManagerFactoryUtils.getTransactionalEntityManager(entity.factory());
        if (callers != null) {
            return action.apply(callers);
        }
        try (EntityManager brief = entity.factory().createEntityManager()) {
            return action.apply(brief);
        }
    }

    /** Loads a copy, since Hibernate lets no two entities share one of its collections. */
    private static final class LazyCollection implements InvocationHandler {
        private final List<?> description;
        private final Supplier<Object> contents;

        LazyCollection(Entity owner, List<?> description) {
            this.description = description;
            this.contents = Suppliers.memoize(() -> inSession(owner, session -> {
                Object entity = session.find(owner.type(), description.get(1));
                if (entity == null) {
                    throw new EntityNotFoundException(
                            "A cached " + owner.type().getName() + " has since been deleted.");
                }
                return copy(requireNonNull(new DirectFieldAccessor(Hibernate.unproxy(entity))
                        .getPropertyValue((String) description.get(2))));
            }));
        }

        private static Object copy(Object loaded) {
            // Its rows would be taken from a collection that is being rewritten, and saving the copy would delete the
            // rest.
            checkState(
                    !(loaded instanceof PersistentCollection<?> managed && managed.isDirty()),
                    "A cached entity's collection cannot be loaded while this session has unsaved changes to it.");
            if (loaded instanceof Map<?, ?> entries) {
                Map<Object, Object> map = CollectionFactory.createApproximateMap(entries, entries.size());
                map.putAll(entries);
                return map;
            }
            Collection<Object> elements = CollectionFactory.createApproximateCollection(loaded, 0);
            elements.addAll((Collection<?>) loaded);
            return elements;
        }

        @Override
        public @Nullable Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
            Object loaded = contents.get();
            // A merge asks whether this is loaded, and then empties the session's own collection. So the question loads
            // it.
            return method.getDeclaringClass() == LazyInitializable.class
                    ? true
                    : AopUtils.invokeJoinpointUsingReflection(loaded, method, arguments);
        }
    }
}
