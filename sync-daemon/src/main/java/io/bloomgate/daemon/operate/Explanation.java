package io.bloomgate.daemon.operate;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;

/** What the table, the filter and the caches say about one key. It holds nothing of a row or a cached value. */
public record Explanation(String filter, String key, Verdict verdict, String summary, List<Fact> facts) {
    /** How table and filter compare. */
    public enum Verdict {
        @JsonProperty("present")
        PRESENT,
        @JsonProperty("absent")
        ABSENT,
        @JsonProperty("false-positive")
        FALSE_POSITIVE,
        /** The row exists, and readers are told that it does not. */
        @JsonProperty("missing")
        MISSING,
        /** There is no row, and a cache holds a value for it. */
        @JsonProperty("stale")
        STALE,
        @JsonProperty("unknown")
        UNKNOWN
    }

    /** One source's answer. */
    public record Fact(String subject, String text) {}
}
