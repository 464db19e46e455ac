package io.bloomgate.sdk.internal.tables;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.format.Reading;
import io.bloomgate.format.Tables;
import io.bloomgate.format.TablesReport;
import io.bloomgate.sdk.internal.model.Dependencies;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** What the operator is told of one cache: the tables that its loads have read, and what would make it precise. */
final class CacheTables {
    private static final int MAX_TABLES = 128;
    private static final int MAX_NOTES = 4;

    private static final class Seen {
        boolean evictsAll;
        long entriesEnded;
    }

    private final String cache;
    private final String filter;
    private final List<String> ignored;

    @GuardedBy("this")
    private final Map<String, Seen> tables = new TreeMap<>();

    @GuardedBy("this")
    private final Map<Long, Seen> byChange = new HashMap<>();

    @GuardedBy("this")
    private final Set<String> notes = new LinkedHashSet<>();

    @GuardedBy("this")
    private List<String> advice = List.of();

    @GuardedBy("this")
    private long epochOfReports;

    @GuardedBy("this")
    private long redefinitionOfReports;

    /** @param filter empty if it has none */
    CacheTables(String cache, String filter, Set<String> ignored) {
        this.cache = cache;
        this.filter = filter;
        this.ignored = ignored.stream().sorted().limit(MAX_TABLES).toList();
    }

    /** A new daemon, a reload or DDL may change which tables are covered. */
    synchronized void forgetUnlessOf(long epoch, long redefinition) {
        if (epoch != epochOfReports || redefinition != redefinitionOfReports) {
            redefinitionOfReports = redefinition;
            epochOfReports = epoch;
            tables.clear();
            byChange.clear();
            notes.clear();
            advice = List.of();
        }
    }

    /** After a reload, the advice may have been followed. The next load brings what still applies. */
    synchronized void forgetAdviceUnlessOf(long epoch, long redefinition) {
        if (epoch != epochOfReports || redefinition != redefinitionOfReports) {
            advice = List.of();
        }
    }

    synchronized void noteUse(Reading.Use use, boolean isCovered) {
        if (tables.size() < MAX_TABLES || tables.containsKey(use.table())) {
            Seen seen = tables.computeIfAbsent(use.table(), table -> new Seen());
            if (!isCovered && !seen.evictsAll) {
                seen.evictsAll = true;
                use.changes()
                        .forEach(change ->
                                byChange.putIfAbsent(Tables.key(change).first(), seen));
            }
        }
    }

    /** True if the reason is new. */
    synchronized boolean noteUnknown(Reading.Scope scope, String why) {
        if (scope == Reading.Scope.EVERY_TABLE) {
            tables.computeIfAbsent(TablesReport.EVERY_TABLE, table -> new Seen()).evictsAll = true;
        }
        return notes.size() < MAX_NOTES && notes.add(why);
    }

    /** Keeps the longest, since two pieces of advice may each give the whole of one setting. */
    synchronized void noteAdvice(Reading.Advice given) {
        List<String> lines = new ArrayList<>(given.lines());
        if (!given.filter().equals(filter)) {
            lines.add("# In the application: bloomgate.caches." + cache + ".filter=" + given.filter());
        }
        if (String.join("", lines).length() > String.join("", advice).length()) {
            advice = lines;
        }
    }

    synchronized void noteEnded(Dependencies entry, TableChanges.View changes) {
        Seen cause = entry.changes().isEmpty() ? tables.get(TablesReport.EVERY_TABLE) : null;
        for (long change : entry.changes().toArray()) {
            if (cause == null && changes.hasEnded(entry, change)) {
                cause = byChange.get(change);
            }
        }
        if (cause != null) {
            cause.entriesEnded++;
        }
    }

    /** Empty if there is nothing to say. A filter is always named, since the daemon may lack it. */
    synchronized Optional<TablesReport> takeReport(long epoch) {
        List<TablesReport.Table> each = new ArrayList<>();
        tables.forEach((name, seen) -> {
            each.add(new TablesReport.Table(name, seen.evictsAll, seen.entriesEnded));
            seen.entriesEnded = 0;
        });
        return each.isEmpty() && notes.isEmpty() && filter.isEmpty() && ignored.isEmpty()
                ? Optional.empty()
                : Optional.of(new TablesReport(epoch, cache, filter, each, List.copyOf(notes), advice, ignored));
    }
}
