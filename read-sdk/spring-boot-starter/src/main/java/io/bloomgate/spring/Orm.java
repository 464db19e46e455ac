package io.bloomgate.spring;

import io.bloomgate.sdk.Codec;
import io.bloomgate.sdk.ValueType;

/** What the caches must know of an ORM. A resource is one that Spring has bound to the thread. */
interface Orm {
    Orm NONE = new Orm() {};

    /** Whether it is a session that holds neither a connection nor an entity. */
    default boolean isUnusedSession(Object resource) {
        return false;
    }

    /** Whether it is a session whose entities have been changed, which a method that reads them would see. */
    default boolean hasUnsavedChanges(Object resource) {
        return false;
    }

    default <T> T isolated(java.util.concurrent.Callable<T> load) throws Exception {
        return load.call();
    }

    default <V> Codec<V> codec(ValueType<V> type) {
        return Codec.defaultFor(type);
    }
}
