package io.bloomgate.chaos;

import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;

/**
 * The stale hits that one process has counted. The SDK does not say which read got one, so each may excuse one read
 * that was under way when it was counted.
 */
final class StaleHits {
    private final Map<Long, Event> countsByStartOfRead = new HashMap<>();
    private final BitSet used = new BitSet();

    void add(Event counts) {
        countsByStartOfRead.put(counts.start(), counts);
    }

    /** Uses up the earliest one that fits. Reads come in the order of their ends, so that leaves most for the rest. */
    boolean excuse(Event read) {
        Event counts = countsByStartOfRead.get(read.start());
        if (counts == null) {
            return false;
        }
        int earliest = used.nextClearBit(counts.key());
        if (earliest >= counts.value()) {
            return false;
        }
        used.set(earliest);
        return true;
    }
}
