package io.bloomgate.daemon.source.binlog;

import io.bloomgate.daemon.filter.BinlogPosition;

/** One event of the binlog, with only what the daemon needs of it. */
public sealed interface Event
        permits Event.Mark, Event.Rotation, Event.FileStart, Event.Unknown, Query, TableMap, RowEvent {
    /** An event whose content does not matter. */
    enum Mark implements Event {
        HEARTBEAT,
        /** The server was shut down cleanly. */
        STOP,
        TRANSACTION_START,
        /** Ends a transaction. */
        BOUNDARY,
        /** Stands between two transactions, as what the head of a file lists does. */
        FILE_NOTE,
        /** Leads up to a statement or to rows. */
        PREAMBLE,
        /** A piece of a row event that MariaDB has found too large for one. */
        ROW_FRAGMENT,
        /** The server says that it changes no data. */
        IGNORABLE,
        /** The server says that it could not log a change. */
        INCIDENT
    }

    /** {@code writtenToFile} is false if the server has made it up, as at the start of a connection. */
    record Rotation(BinlogPosition to, long serverId, boolean writtenToFile) implements Event {}

    record FileStart(long createdAtMillis) implements Event {}

    /** Of a type that is not known, or not laid out as its type says. It may have changed anything. */
    record Unknown(int type) implements Event {}
}
