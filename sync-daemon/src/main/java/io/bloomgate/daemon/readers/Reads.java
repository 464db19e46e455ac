package io.bloomgate.daemon.readers;

import java.time.Instant;
import java.util.List;
import java.util.Map;

/**
 * What one filter's readers have reported to this leader.
 *
 * @param since when the totals began
 * @param silent readers that have lately stopped reporting without having closed
 */
public record Reads(Instant since, Spans all, Map<String, Spans> caches, List<Reader> readers, List<Reader> silent) {
    /** The same figures over two spans of time. */
    public record Spans(Figures total, Figures lastMinute) {}

    /** A process that has reported lately. Its name is its process id and host. */
    public record Reader(String name, String version) {}
}
