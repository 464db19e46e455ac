package io.bloomgate.daemon.readers;

import com.google.common.base.Ticker;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.format.Mode;
import io.bloomgate.format.Report;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Adds up the reports of one filter's readers. What it keeps is bounded, whatever they send. */
public final class ReaderCounts {
    static final int MAX_READERS = 1024;

    private static final long STEP_NANOS = Duration.ofSeconds(5).toNanos();
    private static final int STEPS_PER_MINUTE = 12;
    private static final long FORGOTTEN_AFTER_NANOS = Duration.ofMinutes(5).toNanos();
    private static final long SILENT_AFTER_NANOS =
            Report.INTERVAL.multipliedBy(4).toNanos();

    /** For this long, readers keep the values of a cache no longer than {@code maxStaleness}. */
    private static final long WRONG_FOR_NANOS = Duration.ofMinutes(10).toNanos();

    /** Is told of each reported count, zeros too. */
    public interface Listener {
        void counted(String cache, String event, long count);
    }

    private record Heard(Reads.Reader reader, long at) {}

    /** The counts of five seconds, by cache and then by event. */
    private record Step(long number, Map<String, Map<String, Long>> counts) {}

    private final Ticker ticker;
    private final Instant since;
    private final Listener listener;

    @GuardedBy("this")
    private final Map<String, Map<String, Long>> totals = new TreeMap<>();

    @GuardedBy("this")
    private final Deque<Step> lastMinute = new ArrayDeque<>();

    @GuardedBy("this")
    private final Map<Long, Heard> readers = new HashMap<>();

    @GuardedBy("this")
    private final Map<String, Long> lastWrongValueAt = new TreeMap<>();

    @GuardedBy("this")
    private final Map<String, Long> lastReportedAt = new TreeMap<>();

    @GuardedBy("this")
    private boolean wasShadow;

    public ReaderCounts(Ticker ticker, Instant since, Listener listener) {
        this.ticker = ticker;
        this.since = since;
        this.listener = listener;
    }

    /** Each trial in shadow mode counts from zero. Its counts stay until the next one begins. */
    public synchronized void noteMode(Mode mode) {
        if (mode == Mode.SHADOW && !wasShadow) {
            Stream.concat(Stream.of(totals), lastMinute.stream().map(Step::counts))
                    .flatMap(byCache -> byCache.values().stream())
                    .forEach(events -> events.keySet().removeAll(Set.of("shadow_rejection", "shadow_wrong")));
        }
        wasShadow = mode == Mode.SHADOW;
    }

    public synchronized void hear(Report report) {
        long step = forgetOld();
        if (report.isLast()) {
            readers.remove(report.reader());
        } else if (readers.size() < MAX_READERS || readers.containsKey(report.reader())) {
            readers.put(report.reader(), new Heard(new Reads.Reader(report.name(), report.version()), ticker.read()));
        }
        if (lastMinute.isEmpty() || lastMinute.getLast().number() != step) {
            lastMinute.add(new Step(step, new HashMap<>()));
        }
        for (Map.Entry<String, List<Long>> cache : report.counts().entrySet()) {
            if (totals.size() < Report.MAX_CACHES || totals.containsKey(cache.getKey())) {
                add(cache.getKey(), cache.getValue());
            }
        }
    }

    @GuardedBy("this")
    private void add(String cache, List<Long> counts) {
        lastReportedAt.put(cache, ticker.read());
        Map<String, Long> total = totals.computeIfAbsent(cache, name -> new HashMap<>());
        for (int nth = 0; nth < counts.size(); nth++) {
            String event = Report.EVENTS.get(nth);
            long count = counts.get(nth);
            if (count > 0) {
                total.merge(event, count, Long::sum);
                lastMinute
                        .getLast()
                        .counts()
                        .computeIfAbsent(cache, name -> new HashMap<>())
                        .merge(event, count, Long::sum);
            }
            if (count > 0 && event.equals("wrong_value")) {
                lastWrongValueAt.put(cache, ticker.read());
            }
            listener.counted(cache, event, count);
        }
    }

    /** Returns the number of the current step. */
    @GuardedBy("this")
    private long forgetOld() {
        long now = ticker.read();
        long step = Math.floorDiv(now, STEP_NANOS);
        readers.values().removeIf(heard -> now - heard.at() > FORGOTTEN_AFTER_NANOS);
        lastWrongValueAt.values().removeIf(at -> now - at > WRONG_FOR_NANOS);
        lastReportedAt.values().removeIf(at -> now - at > SILENT_AFTER_NANOS);
        lastMinute.removeIf(old -> step - old.number() >= STEPS_PER_MINUTE);
        return step;
    }

    public synchronized Reads read() {
        forgetOld();
        Map<String, Reads.Spans> caches = new TreeMap<>();
        for (String cache : totals.keySet()) {
            caches.put(cache, spans(Set.of(cache)));
        }
        return new Reads(
                since,
                spans(totals.keySet()),
                caches,
                readers(false),
                readers(true),
                List.copyOf(lastWrongValueAt.keySet()),
                List.copyOf(lastReportedAt.keySet()));
    }

    @GuardedBy("this")
    private List<Reads.Reader> readers(boolean silent) {
        long now = ticker.read();
        return readers.values().stream()
                .filter(heard -> (now - heard.at() > SILENT_AFTER_NANOS) == silent)
                .map(Heard::reader)
                .sorted(Comparator.comparing(Reads.Reader::name))
                .toList();
    }

    @GuardedBy("this")
    private Reads.Spans spans(Set<String> caches) {
        return new Reads.Spans(
                sum(List.of(totals), caches),
                sum(lastMinute.stream().map(Step::counts).toList(), caches));
    }

    private static Figures sum(List<Map<String, Map<String, Long>>> parts, Set<String> caches) {
        Map<String, Long> events = new HashMap<>();
        for (Map<String, Map<String, Long>> part : parts) {
            caches.forEach(cache -> part.getOrDefault(cache, Map.of())
                    .forEach((event, count) -> events.merge(event, count, Long::sum)));
        }
        return Figures.of(event -> events.getOrDefault(event, 0L));
    }
}
