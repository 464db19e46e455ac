package io.bloomgate.chaos;

import com.google.common.collect.Comparators;
import com.google.common.collect.EnumMultiset;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.Multisets;
import com.google.common.collect.TreeMultiset;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/** What a run has shown. */
public final class Report {
    /** From this length on, a run must keep up the pace of 100 faults and 10 million answers in that time. */
    private static final Duration FULL_RUN = Duration.ofMinutes(30);

    private static final int FULL_FAULTS = 100;
    private static final int FULL_ANSWERS = 10_000_000;
    private static final int LEAST_OF_EACH = 100;
    private static final int EXAMPLES_OF_EACH = 5;

    private final Multiset<Event.Kind> events = EnumMultiset.create(Event.Kind.class);
    private final Multiset<String> faults = TreeMultiset.create();
    private final NavigableMap<Long, String> faultsByStart = new TreeMap<>();
    private final Multiset<String> refusals = HashMultiset.create();
    private final Multiset<Violation> violations = EnumMultiset.create(Violation.class);
    private final List<String> examples = new ArrayList<>();
    private final List<Duration> recoveries = new ArrayList<>();
    private long audited;
    private long afterSync;
    private long afterAnnouncement;
    private long excused;
    private long judgedByAudit;
    private Duration longestAnnouncement = Duration.ZERO;

    /** A refusal counts against the last fault that had begun, though an earlier one may still have been felt. */
    void count(Event event) {
        events.add(event.kind());
        Map.Entry<Long, String> last =
                event.kind() == Event.Kind.OVERLOAD ? faultsByStart.floorEntry(event.end()) : null;
        if (last != null) {
            refusals.add(last.getValue());
        }
    }

    void countAudited() {
        audited++;
    }

    void countAfterSync() {
        afterSync++;
    }

    void countAfterAnnouncement() {
        afterAnnouncement++;
    }

    /** A value was older than an announcement, and the SDK had counted a stale hit for it. */
    void countJudgedByAudit(int values) {
        judgedByAudit += values;
    }

    void countExcused() {
        excused++;
    }

    void announcementTook(Duration time) {
        longestAnnouncement = Comparators.max(longestAnnouncement, time);
    }

    Duration longestAnnouncement() {
        return longestAnnouncement;
    }

    void fault(String name, long startNanos) {
        faultsByStart.put(startNanos, name);
        faults.add(name);
    }

    void recovered(Duration after) {
        recoveries.add(after);
    }

    void violation(Violation kind, String detail) {
        if (violations.add(kind, 1) < EXAMPLES_OF_EACH) {
            examples.add(words(kind) + ": " + detail);
        }
    }

    public Multiset<Violation> violations() {
        return violations;
    }

    /** An exception breaks no promise, so a run of nothing but exceptions must fail here. */
    void requireEnoughFor(Duration length) {
        require("hits", events.count(Event.Kind.HIT), LEAST_OF_EACH);
        require("absent answers", events.count(Event.Kind.ABSENT), LEAST_OF_EACH);
        require("values checked for staleness", audited, LEAST_OF_EACH);
        require("values of fresh reads", events.count(Event.Kind.FRESH_VALUE), LEAST_OF_EACH);
        require("values read after a sync", afterSync, LEAST_OF_EACH);
        require("values read after an announcement", afterAnnouncement, LEAST_OF_EACH);
        require("loads from a replica", events.count(Event.Kind.REPLICA_LOAD), LEAST_OF_EACH);
        if (length.compareTo(FULL_RUN) >= 0) {
            require("answered reads", answered(), FULL_ANSWERS * length.toSeconds() / FULL_RUN.toSeconds());
            require("faults", faults.size(), FULL_FAULTS * length.toSeconds() / FULL_RUN.toSeconds());
        }
    }

    private void require(String what, long count, long least) {
        if (count < least) {
            violation(Violation.TOO_LITTLE_SHOWN, count + " " + what + ", and " + least + " are needed");
        }
    }

    private long answered() {
        return Stream.of(Event.Kind.HIT, Event.Kind.FOUND, Event.Kind.ABSENT)
                .mapToLong(events::count)
                .sum();
    }

    public String text() {
        StringBuilder text = new StringBuilder();
        List<Event.Kind> reads =
                Arrays.stream(Event.Kind.values()).filter(Event.Kind::isRead).toList();
        text.append(line("Reads", reads.stream().mapToLong(events::count).sum()));
        reads.forEach(kind -> text.append(line("  " + words(kind), events.count(kind))));
        text.append(line("Reads answered", answered()));
        text.append(line("Values checked for staleness", audited));
        text.append(line("Values that the audit judged", judgedByAudit));
        text.append(line("Values of fresh reads", events.count(Event.Kind.FRESH_VALUE)));
        text.append(line("Values read after a sync", afterSync));
        text.append(line("Values read after an announcement", afterAnnouncement));
        text.append(line("  older than it, and counted as stale hits", excused));
        text.append(line("Announcements", events.count(Event.Kind.ANNOUNCEMENT)));
        text.append(line(
                "  longest in ms, unless its process was paused",
                longestAnnouncement().toMillis()));
        text.append(line("Loads", events.count(Event.Kind.LOAD)));
        text.append(line("  from a replica", events.count(Event.Kind.REPLICA_LOAD)));
        text.append(line("Rows written, with those seeded", events.count(Event.Kind.WRITE)));
        text.append(line("Faults", faults.size()));
        faults.forEachEntry((name, count) -> text.append(line("  " + name, count)));
        text.append(line("Overloads, by the last fault that had begun", refusals.size()));
        Multisets.copyHighestCountFirst(refusals).forEachEntry((name, count) -> text.append(line("  " + name, count)));
        text.append(line("Returns of the shield", recoveries.size()));
        if (!recoveries.isEmpty()) {
            List<Duration> sorted = recoveries.stream().sorted().toList();
            text.append(line(
                    "  median ms after the last fault",
                    sorted.get(sorted.size() / 2).toMillis()));
            text.append(line("  longest", sorted.get(sorted.size() - 1).toMillis()));
        }
        text.append(line("Violations", violations.size()));
        for (Violation kind : Violation.values()) {
            text.append(line("  " + words(kind), violations.count(kind)));
        }
        examples.forEach(example -> text.append(example).append('\n'));
        return text.toString();
    }

    private static String line(String label, long count) {
        return String.format(Locale.ROOT, "%-56s %,12d\n", label, count);
    }

    private static String words(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }
}
