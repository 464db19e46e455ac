package io.bloomgate.daemon.operate;

import com.google.common.collect.Maps;
import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.config.TablePattern;
import io.bloomgate.daemon.operate.Status.CacheStatus;
import io.bloomgate.daemon.operate.Status.FilterStatus;
import io.bloomgate.daemon.readers.CacheTables;
import io.bloomgate.daemon.readers.Reads;
import io.bloomgate.daemon.readers.TablesReports.CacheId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Holds what readers report of each cache against the filters that this daemon has. */
final class CacheStatuses {
    private final Map<String, FilterStatus> filters;
    private final Map<String, FilterSpec> specs;
    private final Map<String, Reads> readsByFilter = new HashMap<>();
    private final boolean isCurrent;

    /** {@code isCurrent} is false while the daemon is behind the database, or cannot evict. */
    CacheStatuses(List<FilterStatus> filters, List<FilterSpec> specs, Reads unfiltered, boolean isCurrent) {
        this.filters = Maps.uniqueIndex(filters, FilterStatus::name);
        this.specs = Maps.uniqueIndex(specs, FilterSpec::filter);
        this.isCurrent = isCurrent;
        readsByFilter.put("", unfiltered);
        filters.forEach(filter -> readsByFilter.put(filter.name(), Objects.requireNonNull(filter.reads())));
    }

    List<CacheStatus> of(Map<CacheId, CacheTables> tables) {
        Set<CacheId> ids = new TreeSet<>(Comparator.comparing(CacheId::cache).thenComparing(CacheId::filter));
        ids.addAll(tables.keySet());
        readsByFilter.forEach(
                (filter, reads) -> reads.caches().keySet().forEach(name -> ids.add(new CacheId(filter, name))));
        return ids.stream()
                .map(id -> of(id, tables.getOrDefault(id, CacheTables.NONE)))
                .sorted(Comparator.comparing(CacheStatus::silent))
                .toList();
    }

    private CacheStatus of(CacheId id, CacheTables read) {
        FilterStatus filter = filters.get(id.filter());
        FilterSpec spec = specs.get(id.filter());
        Reads reads = readsByFilter.get(id.filter());
        Reads.Spans counts = reads == null ? null : reads.caches().get(id.cache());
        boolean latelyWrong = reads != null && reads.latelyWrong().contains(id.cache());
        boolean silent =
                read.silent() && (reads == null || !reads.latelyReported().contains(id.cache()));
        boolean lacksFilter = !silent && !id.filter().isEmpty() && spec == null;
        List<String> whyOld = new ArrayList<>();
        if (lacksFilter) {
            whyOld.add(
                    "This daemon lacks its filter, so nothing evicts it by key. Add the filter and run bloomgate reload.");
        }
        whyOld.addAll(OldValueCauses.of(
                counts,
                latelyWrong,
                read,
                filter == null ? null : filter.evictedBy(),
                isCurrent && (filter == null || filter.state() != Status.State.UNAVAILABLE)));
        read.ignored().stream()
                .filter(table -> spec == null || !(isOwn(table, spec) || isJoined(table, spec)))
                .map(table -> table.equals("*")
                        ? "It ignores every table, so no change evicts it unless a filter follows that table."
                        : "It ignores " + table
                                + ", which no join of a filter reaches, so a change there evicts nothing.")
                .forEach(whyOld::add);
        String whyNotAudited = !read.ignored().isEmpty()
                ? "it ignores tables"
                : spec != null && spec.ignoresColumns() ? "its filter ignores columns" : null;
        return new CacheStatus(
                id.cache(),
                id.filter(),
                counts,
                latelyWrong,
                new CacheTables(
                        read.tables(), notes(read, spec), stillDue(read.advice()), read.ignored(), read.silent()),
                whyOld,
                whyNotAudited,
                silent,
                lacksFilter);
    }

    /** Once the daemon has the filter that was advised, only the application's line is left to add. */
    private List<String> stillDue(List<String> advice) {
        boolean hasFilter = specs.values().stream()
                .map(spec -> spec.setting("table") + "=")
                .anyMatch(setting -> advice.stream().anyMatch(line -> line.startsWith(setting)));
        return advice.stream()
                .filter(line -> !hasFilter || line.contains("bloomgate.caches."))
                .toList();
    }

    /** Says why a table that the filter follows by key evicts every entry all the same. */
    private static List<String> notes(CacheTables read, @Nullable FilterSpec spec) {
        if (spec == null) {
            return read.notes();
        }
        List<String> notes = new ArrayList<>(read.notes());
        for (CacheTables.Table table : read.tables()) {
            if (table.evictsAll() && isOwn(table.name(), spec)) {
                notes.add(table.name()
                        + " is the filter's table, but a statement reads it by something other than the key.");
            } else if (table.evictsAll() && isJoined(table.name(), spec)) {
                notes.add(
                        table.name() + " is joined, but a separate statement reads it, or one with another condition."
                                + " Fetch it with a join. Or, if the join reaches all the rows that are read, set ignore-tables and keep the join.");
            }
        }
        return notes;
    }

    private static boolean isOwn(String table, FilterSpec spec) {
        return spec.tables().stream().anyMatch(own -> matches(own, table));
    }

    private static boolean isJoined(String table, FilterSpec spec) {
        return spec.joins().stream().anyMatch(join -> matches(join.table(), table));
    }

    /** Readers write a table in lower case, and one that they ignore may have no schema. */
    private static boolean matches(TablePattern pattern, String table) {
        int dot = table.indexOf('.');
        return pattern.table().matches(table.substring(dot + 1), true)
                && (dot < 0 || pattern.schema().matches(table.substring(0, dot), true));
    }
}
