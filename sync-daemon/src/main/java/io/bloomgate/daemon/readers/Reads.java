package io.bloomgate.daemon.readers;

import java.time.Instant;
import java.util.List;
import java.util.Map;

/**
 * What readers have reported to this leader of one filter's caches, or of those with no filter.
 *
 * @param since when the totals began
 * @param silent readers that have lately stopped reporting without having closed
 * @param latelyWrong the caches in which an audit has found a wrong value within the last ten minutes
 * @param latelyReported the caches that some reader still reports
 */
public record Reads(
        Instant since,
        Spans all,
        Map<String, Spans> caches,
        List<Reader> readers,
        List<Reader> silent,
        List<String> latelyWrong,
        List<String> latelyReported) {
    /** The same figures over two spans of time. */
    public record Spans(Figures total, Figures lastMinute) {}

    /** A process that has reported lately. Its name is its process id and host. */
    public record Reader(String name, String version) {}
}
