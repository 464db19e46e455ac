package io.bloomgate.daemon.readers;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.bloomgate.format.TablesReport;
import java.util.List;

/**
 * What one cache's loads read, over all its readers. Its texts hold no control character.
 *
 * @param notes why some loads follow every table, or are not followed
 * @param advice the lines that would have it evicted by key, as they can be pasted
 * @param ignored the names in its {@code ignoreTables}
 * @param silent true if no reader has reported these lately
 */
public record CacheTables(
        List<Table> tables,
        List<String> notes,
        List<String> advice,
        @JsonSetter(nulls = Nulls.AS_EMPTY) List<String> ignored,
        boolean silent) {
    public static final CacheTables NONE = new CacheTables(List.of(), List.of(), List.of(), List.of(), true);

    /**
     * One table, or {@link TablesReport#EVERY_TABLE}.
     *
     * @param evictsAll true if any change to it ends the entries that read it; false if it evicts by key
     */
    public record Table(String name, boolean evictsAll, long endedLastMinute) {}
}
