package io.bloomgate.simulation;

/** What the schedules must run into, besides each {@link Fault}, for their passing to mean anything. */
enum Seen {
    HIT,
    LOADED_ROW,
    NEAR_HIT,
    DIRECT_HIT,
    REFRESH,
    FRESH_HIT,
    FRESH_NEAR_HIT,
    HIT_AFTER_SYNC,
    STALE_HIT,
    REPLICA_LOAD,
    REPLICA_FOUND_NONE,
    SEARCHED_CASCADE,
    FENCED_DENIAL,
    MIRROR_DENIAL,
    FENCED_MARKER,
    NEGATIVE_OVERTURNED,
    OVERLOAD,
    DEADLINE,
    LEASE_BUSY,
    LEASE_RENEWED,
    WRITE_BACK_REFUSED,
    WRITE_OUT_OF_ORDER,
    RESHAPE,
    RESUME_FROM_CHECKPOINT,
    LEAD_WITH_OWN_BITS,
    LEAD_WITH_BITS_FROM_REDIS,
    BITS_IN_REDIS_REFUSED,
    TWO_LEADERS,
    AUDITED_HIT
}
