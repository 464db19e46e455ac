package io.bloomgate.sdk;

import com.google.common.collect.Maps;
import io.bloomgate.sdk.internal.runtime.EventCounts;
import java.util.EnumSet;

/** Running counts of what one cache has done in this process. It is a live, thread-safe view; counts only go up. */
public final class CacheStats {
    /** What is counted. In {@code getAll}, each key counts. */
    public enum Event {
        /** A value came from this process's memory. */
        NEAR_HIT,
        /** A value came from Redis. */
        REDIS_HIT,
        /** The filter or a cached "not found" called a key absent, and no load ran. */
        REJECTION,
        /** A loader was asked for a key, for any reason. */
        LOAD,
        /** A load threw. */
        LOAD_FAILURE,
        /** A load began because a value that was read is about to expire. */
        REFRESH,
        /** A key that was not in the filter was loaded to test the filter. */
        SPOT_CHECK,
        /** The filter or a cached "not found" called a key absent, and no fence confirmed it. */
        UNCONFIRMED,
        /** A call got an {@link OverloadException}. */
        OVERLOAD,
        /** A call got a {@link DeadlineException}. */
        DEADLINE,
        /** In shadow mode, the filter would have rejected a key. */
        SHADOW_REJECTION,
        /** In shadow mode, the filter would have rejected a key whose row exists. It should stay zero. */
        SHADOW_WRONG,
        /**
         * A load found a row whose key is still not in the filter. The cache then rejects nothing until the two agree
         * again; see {@link Bloomgate.Health}.
         */
        WRONG_REJECTION,
        /**
         * A value that is older than {@code maxStaleness} was given, because its load was refused, failed or was slow.
         */
        STALE_HIT,
        /** A load read a replica. It counts as a {@link #LOAD} too. */
        REPLICA_LOAD,
        /** A load read a server whose changes no daemon follows, such as a replica that it was not sent to. */
        LAGGING_LOAD,
        /** A caller asked for a key's value, whatever came of it. */
        REQUEST,
        /** A load found no row. It counts as a {@link #LOAD} too. */
        NOT_FOUND,
        /** A call was answered by another call's load. */
        SHARED_LOAD,
        /** A load ran with no way to store its result, since Redis was full or out of reach. */
        UNSTORED_LOAD,
        /**
         * After a {@link #REJECTION}, the caller ran its loader all the same, as for a Spring method that may throw.
         */
        OVERRULED_REJECTION,
        /** A cached value was compared with a new load of its key. */
        AUDIT,
        /** An {@link #AUDIT} proved a value wrong. It was dropped. */
        WRONG_VALUE,
        /** An {@link #AUDIT} could not judge a value, since its loads differ from each other. */
        VARYING_VALUE
    }

    private final EventCounts counts = new EventCounts();

    CacheStats() {}

    /** How often it has happened since the first cache of this name was built. */
    public long count(Event event) {
        return counts.count(event);
    }

    EventCounts counts() {
        return counts;
    }

    @Override
    public String toString() {
        return Maps.toMap(EnumSet.allOf(Event.class), this::count).toString();
    }
}
