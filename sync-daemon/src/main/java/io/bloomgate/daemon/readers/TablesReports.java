package io.bloomgate.daemon.readers;

import com.google.common.base.Ascii;
import com.google.common.base.Ticker;
import com.google.common.collect.Maps;
import com.google.common.math.LongMath;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.format.Report;
import io.bloomgate.format.TablesReport;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Merges what readers report of their caches' tables. Each has seen only its own loads, so a table or a note stays for
 * as long as any of them repeats it. What it keeps is bounded, whatever they send.
 */
public final class TablesReports {
    static final int MAX_TABLES = 128;
    static final int MAX_NOTES = 16;
    private static final int MAX_TEXT_CHARS = 400;
    private static final int MAX_ADVICE_CHARS = 8192;
    private static final long STEP_NANOS = Duration.ofSeconds(5).toNanos();
    private static final int STEPS_PER_MINUTE = 12;
    private static final long REPEATED_WITHIN_NANOS =
            Report.INTERVAL.multipliedBy(4).toNanos();
    private static final long FORGOTTEN_AFTER_NANOS = Duration.ofMinutes(5).toNanos();

    /** What could move a terminal's cursor, break a line, or hide or reorder text. */
    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");

    /** Caches on different filters may share a name. {@code filter} is empty for one with none. */
    public record CacheId(String filter, String cache) {}

    private final Ticker ticker;

    @GuardedBy("this")
    private final Map<CacheId, Merged> caches = new HashMap<>();

    public TablesReports(Ticker ticker) {
        this.ticker = ticker;
    }

    public synchronized void hear(TablesReport report) {
        long now = forgetOld();
        CacheId id = new CacheId(shortened(report.filter()), report.cache());
        if (caches.size() < Report.MAX_CACHES || caches.containsKey(id)) {
            caches.computeIfAbsent(id, first -> new Merged()).add(report, now);
        }
    }

    public synchronized Map<CacheId, CacheTables> read() {
        long now = forgetOld();
        return Map.copyOf(Maps.transformValues(caches, cache -> cache.read(now)));
    }

    @GuardedBy("this")
    private long forgetOld() {
        long now = ticker.read();
        caches.values().removeIf(cache -> now - cache.heardAt > FORGOTTEN_AFTER_NANOS);
        return now;
    }

    private static String shortened(String text) {
        return Ascii.truncate(escaped(text), MAX_TEXT_CHARS, "...");
    }

    /** A properties file reads these escapes too, so advice can still be pasted. */
    private static String escaped(String text) {
        return UNPRINTABLE
                .matcher(text)
                .replaceAll(found -> Matcher.quoteReplacement(found.group()
                        .chars()
                        .mapToObj(unit -> String.format(Locale.ROOT, "\\u%04x", unit))
                        .collect(Collectors.joining())));
    }

    private static final class Merged {
        // These four give the time at which each was last reported.
        private final Map<String, Long> tables = new TreeMap<>();
        private final Map<String, Long> evictingAll = new HashMap<>();
        private final Map<String, Long> notes = new TreeMap<>();
        private final Map<String, Long> ignored = new TreeMap<>();

        /** The entries ended, by step of five seconds and then by table. */
        private final NavigableMap<Long, Map<String, Long>> ended = new TreeMap<>();

        private List<String> advice = List.of();
        private long advisedAt;
        private long heardAt;

        void add(TablesReport report, long now) {
            heardAt = now;
            Stream.of(tables, evictingAll, notes, ignored)
                    .forEach(each -> each.values().removeIf(at -> now - at > REPEATED_WITHIN_NANOS));
            Map<String, Long> endedNow = ended.computeIfAbsent(forgetOldSteps(now), step -> new HashMap<>());
            for (TablesReport.Table table : report.tables()) {
                String name = shortened(table.name());
                if (note(tables, name, now, MAX_TABLES) && table.evictsAll()) {
                    evictingAll.put(name, now);
                    endedNow.merge(name, Math.max(0, table.entriesEnded()), LongMath::saturatedAdd);
                }
            }
            report.notes().forEach(text -> note(notes, shortened(text), now, MAX_NOTES));
            report.ignored().forEach(name -> note(ignored, shortened(name), now, MAX_TABLES));
            advise(report.advice().stream().map(TablesReports::escaped).toList(), now);
        }

        private static boolean note(Map<String, Long> heard, String text, long now, int limit) {
            boolean fits = heard.size() < limit || heard.containsKey(text);
            if (fits) {
                heard.put(text, now);
            }
            return fits;
        }

        /** Two readers' lines may set the same key, so they are not merged. The longest has seen the most loads. */
        private void advise(List<String> lines, long now) {
            if (chars(lines) > MAX_ADVICE_CHARS) {
                note(notes, "Its advice is too long to be shown.", now, MAX_NOTES);
            } else if (chars(lines) > chars(advice)
                    || lines.equals(advice)
                    || now - advisedAt > REPEATED_WITHIN_NANOS) {
                advice = lines;
                advisedAt = now;
            }
        }

        private static long chars(List<String> lines) {
            return lines.stream().mapToLong(line -> line.length() + 1L).sum();
        }

        /** Returns the number of the current step. */
        private long forgetOldSteps(long now) {
            long step = Math.floorDiv(now, STEP_NANOS);
            ended.headMap(step - STEPS_PER_MINUTE, true).clear();
            return step;
        }

        CacheTables read(long now) {
            forgetOldSteps(now);
            boolean silent = now - heardAt > REPEATED_WITHIN_NANOS;
            return new CacheTables(
                    tables.keySet().stream()
                            .map(name -> new CacheTables.Table(name, evictingAll.containsKey(name), endedLately(name)))
                            .toList(),
                    List.copyOf(notes.keySet()),
                    silent ? List.of() : advice,
                    List.copyOf(ignored.keySet()),
                    silent);
        }

        private long endedLately(String table) {
            return ended.values().stream()
                    .mapToLong(step -> step.getOrDefault(table, 0L))
                    .reduce(0, LongMath::saturatedAdd);
        }
    }
}
