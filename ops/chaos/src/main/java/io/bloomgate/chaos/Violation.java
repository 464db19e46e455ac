package io.bloomgate.chaos;

/** What fails a run. */
public enum Violation {
    FALSE_ABSENT,
    VALUE_STAYED_STALE,
    FRESH_READ_WAS_STALE,
    READ_AFTER_SYNC_WAS_STALE,
    READ_AFTER_ANNOUNCEMENT_WAS_STALE,
    VALUE_NEVER_WRITTEN,
    /** Every write of a run is in the binlog, so the audit has nothing to find. */
    AUDIT_CALLED_A_VALUE_WRONG,
    LOAD_PAST_THE_CAP,
    PAST_THE_DEADLINE,
    UNDOCUMENTED_EXCEPTION,
    SHIELD_DID_NOT_RETURN,
    /** A process ended by itself, or a fault could not be staged. */
    RUN_BROKE_DOWN,
    TOO_LITTLE_SHOWN
}
