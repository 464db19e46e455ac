package io.bloomgate.simulation;

/** What befalls Redis and the database as the last daemon dies. A chance storm would seldom line these up with that. */
enum Downtime {
    NOTHING,
    LOST_SEGMENT,
    ROLLED_BACK_PARTITION,
    WITHDRAWN_TRUST,
    UNFINISHED_SWITCH,
    PURGED_BINLOG,
    NEW_SETTINGS,
    /** One filter's checkpoint is held before an XA prepare, and the other's may be beyond it. */
    PREPARED_XA
}
