package io.bloomgate.simulation;

/** What a schedule can show to be broken. */
enum Promise {
    NO_FALSE_ABSENT,
    LOADS_ARE_CAPPED,
    ONE_LOAD_PER_KEY,
    NO_STALE_VALUE_STAYS,
    FRESH_READS_ARE_CURRENT,
    SYNC_SHOWS_EARLIER_WRITES,
    ANNOUNCED_WRITES_SHOW,
    STALENESS_IS_BOUNDED,
    EVERY_WAIT_ENDS,
    THE_SHIELD_RETURNS,
    NO_SURPRISE
}
