package io.bloomgate.chaos;

/**
 * One entry of a {@link History}. Times are {@link System#nanoTime}, which is one clock for all processes of a machine
 * on Linux and macOS.
 *
 * @param value a row's version, or {@link #NO_ROW}; for a load, how many were running in its process, itself included
 */
record Event(Kind kind, int key, int value, long start, long end) {
    static final int NO_ROW = 0;

    /** What happened. */
    enum Kind {
        /** A read that returned a value which was loaded before it began. */
        HIT,
        /** A read that returned a value which was loaded while it waited. */
        FOUND,
        ABSENT,
        OVERLOAD,
        DEADLINE,
        LOADER_FAILED,
        /** A read that threw what the SDK does not document. */
        SURPRISE,
        /** A read that had not ended when its process stopped. */
        HUNG,
        /** It took effect at some moment between its start and its end. */
        WRITE,
        LOAD,
        /** Stands beside the event of a load that read a replica. */
        REPLICA_LOAD,
        /** Stands beside the event of a fresh read that returned a value. */
        FRESH_VALUE,
        SYNC,
        /** A call of {@code announceWrite()}. The key is the number of its service. */
        ANNOUNCEMENT,
        /** The service whose number is the key was frozen. */
        PAUSE,
        /**
         * Stands beside a read during which its cache's count of stale hits rose. The key is the count at the start,
         * and the value the count at the end.
         */
        STALE_HITS,
        /** At a process's end. The key is how many values its audit has judged, and the value how many as wrong. */
        AUDITS,
        /** A fence that was asked for after the start confirmed every partition to this process. */
        VOUCHED,
        /** No fault was in force. */
        CALM;

        boolean isRead() {
            return compareTo(WRITE) < 0;
        }
    }

    static Event until(Kind kind, int key, int value, long start) {
        return new Event(kind, key, value, start, System.nanoTime());
    }
}
