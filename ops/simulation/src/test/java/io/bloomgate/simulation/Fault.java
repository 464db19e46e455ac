package io.bloomgate.simulation;

/**
 * What can go wrong in a schedule. Each schedule allows only a few kinds, so that one repair does not hide all else.
 */
enum Fault {
    SLOW_COMMAND,
    LOST_COMMAND,
    LATE_COMMAND,
    LOST_REPLY,
    LOST_MESSAGE,
    LATE_MESSAGE,
    FLUSH,
    EVICTION,
    ROLLBACK,
    /** A rollback of all keys, just after a write. */
    FAILOVER,
    DAEMON_CRASH,
    DAEMON_FREEZE,
    READER_CRASH,
    READER_FREEZE,
    MISSED_ROUND,
    STALLED_STREAM,
    STALLED_SINK,
    BROKEN_STREAM,
    PURGED_BINLOG,
    HELD_COMMIT,
    LAGGING_REPLICA,
    UNREACHABLE_REPLICA,
    STATEMENT_WRITE,
    CASCADE,
    XA,
    DDL,
    LOCKED_TABLE,
    SLOW_LOOK_UP,
    FAILED_LOOK_UP,
    LOST_SNAPSHOT,
    /** The session ends amid a search. */
    BROKEN_SEARCH,
    REBUILD,
    SLOW_SCAN,
    SLOW_LOAD,
    FAILED_LOAD
}
