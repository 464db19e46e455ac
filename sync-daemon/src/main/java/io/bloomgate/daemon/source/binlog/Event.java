package io.bloomgate.daemon.source.binlog;

import io.bloomgate.daemon.filter.BinlogPosition;

/** One event of the binlog, with only what the daemon needs of it. */
public sealed interface Event
        permits Event.Mark, Event.Rotation, Event.FileStart, Event.Unknown, Query, TableMap, RowEvent {
    /** An event of which only the kind matters. */
    enum Mark implements Event {
        HEARTBEAT,
        /** The server was shut down cleanly. */
        STOP,
        TRANSACTION_START,
        /** The end of a transaction. */
        BOUNDARY,
        /** An event that belongs to no transaction, such as the list of earlier GTIDs at the head of a file. */
        FILE_NOTE,
        /** Context for the statement or the rows that follow, such as a user variable. */
        PREAMBLE,
        /** A piece of a row event that MariaDB has split because of its size. */
        ROW_FRAGMENT,
        /** An event that the server has marked as safe to ignore. */
        IGNORABLE,
        /** The server could not log some change. */
        INCIDENT
    }

    /**
     * The binlog continues in another file.
     *
     * @param writtenToFile false if the server made the event up for this connection, as it does at the start
     */
    record Rotation(BinlogPosition to, long serverId, boolean writtenToFile) implements Event {}

    record FileStart(long createdAtMillis) implements Event {}

    /** An event of an unknown type, or one that cannot be decoded. It may have changed anything. */
    record Unknown(int type) implements Event {}
}
