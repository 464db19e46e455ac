package io.bloomgate.e2e.binlog;

/** What a fault may cost. */
enum Outcome {
    /** No rebuild, and rows that it did not touch stay cached. */
    NO_REBUILD,
    /** Entries are cleared, with no rebuild. */
    CLEARED,
    /** The same, for some partitions. */
    PARTLY_CLEARED,
    /** The table's filter is rebuilt. The other filter keeps its bits and its entries. */
    REBUILT,
    ALL_REBUILT
}
