package io.bloomgate.chaos;

import static java.util.Comparator.comparingLong;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Holds every read of the histories against the writes.
 *
 * <p>A fresh read, and any read after a sync of its process, must show each write that had ended before the read or the
 * sync began, whatever faults are in force.
 *
 * <p>So must any read in any process after an announcement has returned, for each write that had ended before that
 * announcement began. Its only excuse is one of the {@link StaleHits}.
 *
 * <p>Any other hit waits for no fence, so it may be stale while a fault lasts, and while the stream lags. It
 * <em>stays</em> stale if all of this holds: no fault is in force; since the last one ended, and after the row had
 * changed, a fence has confirmed every partition to that reader; and the settle window and {@link #LOAD_GRACE} have
 * passed since.
 */
final class Checker {
    /** The SDK's default. */
    static final int LOAD_CAP = 32;

    /** Twice the SDK's default deadline, since a busy machine wakes a thread late. */
    static final Duration LONGEST_CALL = Duration.ofSeconds(10);

    /** For a load that was under way to be written back. Its value then lives for the settle window at most. */
    static final Duration LOAD_GRACE = Duration.ofSeconds(2);

    private static final BinaryOperator<Event> LATER_START = BinaryOperator.maxBy(comparingLong(Event::start));

    /** What one process has done, by when it ended. */
    private record Own(NavigableMap<Long, Event> vouches, NavigableMap<Long, Event> syncs, StaleHits staleHits) {}

    private final long staleNanos;
    private final Report report;
    /** Each key's writes by their start. They never overlap, because a key has one writer. */
    private final Map<Integer, NavigableMap<Long, Event>> writes = new HashMap<>();

    private final Map<Long, Event> writeOfVersion = new HashMap<>();
    private final NavigableMap<Long, Event> calms = new TreeMap<>();
    private final List<Event> pauses = new ArrayList<>();

    /** For each time at which an announcement ended, the one that began last of all that had ended by then. */
    private final NavigableMap<Long, Event> announcements = new TreeMap<>();

    Checker(Duration settleWindow, Report report) {
        this.staleNanos = settleWindow.plus(LOAD_GRACE).toNanos();
        this.report = report;
    }

    void check(List<Path> histories) {
        List<Own> processes = new ArrayList<>();
        for (Path history : histories) {
            Own own = new Own(new TreeMap<>(), new TreeMap<>(), new StaleHits());
            History.replay(history, event -> learn(event, own));
            processes.add(own);
        }
        Event newest = null;
        for (Map.Entry<Long, Event> entry : announcements.entrySet()) {
            newest = newest == null ? entry.getValue() : LATER_START.apply(newest, entry.getValue());
            entry.setValue(newest);
        }
        for (int i = 0; i < histories.size(); i++) {
            Own own = processes.get(i);
            History.replay(histories.get(i), event -> judge(event, own));
        }
    }

    private void learn(Event event, Own own) {
        switch (event.kind()) {
            case WRITE -> {
                writes.computeIfAbsent(event.key(), unused -> new TreeMap<>()).put(event.start(), event);
                writeOfVersion.put(versionOf(event), event);
            }
            case CALM -> calms.put(event.start(), event);
            case VOUCHED -> own.vouches().put(event.end(), event);
            case ANNOUNCEMENT -> announcements.merge(event.end(), event, LATER_START);
            case PAUSE -> pauses.add(event);
            case STALE_HITS -> own.staleHits().add(event);
            case SYNC -> own.syncs().put(event.end(), event);
            default -> {}
        }
    }

    private void judge(Event event, Own own) {
        report.count(event);
        if (event.kind().isRead()
                && (event.kind() == Event.Kind.HUNG || event.end() - event.start() > LONGEST_CALL.toNanos())) {
            report.violation(Violation.PAST_THE_DEADLINE, event.toString());
        }
        switch (event.kind()) {
            case ABSENT -> judgeAbsent(event);
            case HIT, FOUND -> judgeValue(event, own);
            case FRESH_VALUE -> requireCurrent(event, event, Violation.FRESH_READ_WAS_STALE);
            case ANNOUNCEMENT -> judgeAnnouncement(event);
            case AUDITS -> {
                report.countJudgedByAudit(event.key());
                if (event.value() > 0) {
                    report.violation(Violation.AUDIT_CALLED_A_VALUE_WRONG, event.toString());
                }
            }
            case SURPRISE -> report.violation(Violation.UNDOCUMENTED_EXCEPTION, event.toString());
            case LOAD -> {
                if (event.value() > LOAD_CAP) {
                    report.violation(Violation.LOAD_PAST_THE_CAP, event.toString());
                }
            }
            default -> {}
        }
    }

    private void judgeAnnouncement(Event announcement) {
        if (pauses.stream()
                .noneMatch(pause -> pause.key() == announcement.key()
                        && pause.start() < announcement.end()
                        && announcement.start() < pause.end())) {
            report.announcementTook(Duration.ofNanos(announcement.end() - announcement.start()));
        }
    }

    /** Empty is right if the row may have been missing at any moment of the call. */
    private void judgeAbsent(Event read) {
        for (Event write :
                writesOf(read).headMap(read.end(), true).descendingMap().values()) {
            if (write.value() == Event.NO_ROW) {
                return;
            }
            if (write.end() <= read.start()) {
                report.violation(Violation.FALSE_ABSENT, read + " after " + write);
                return;
            }
        }
    }

    private void judgeValue(Event read, Own own) {
        Event write = writeOfVersion.get(versionOf(read));
        if (write == null || write.value() == Event.NO_ROW || write.start() > read.end()) {
            report.violation(Violation.VALUE_NEVER_WRITTEN, read.toString());
            return;
        }
        Event sync = valueOf(own.syncs().floorEntry(read.start()));
        if (sync != null) {
            report.countAfterSync();
            requireCurrent(read, sync, Violation.READ_AFTER_SYNC_WAS_STALE);
        }
        Event announcement = valueOf(announcements.floorEntry(read.start()));
        if (announcement != null) {
            report.countAfterAnnouncement();
            if (replacedBefore(announcement, read) != null && own.staleHits().excuse(read)) {
                report.countExcused();
            } else {
                requireCurrent(read, announcement, Violation.READ_AFTER_ANNOUNCEMENT_WAS_STALE);
            }
        }
        Event calm = valueOf(calms.floorEntry(read.start()));
        Event vouch = valueOf(own.vouches().floorEntry(read.start() - staleNanos));
        if (calm == null || vouch == null || read.end() > calm.end() || vouch.start() < calm.start()) {
            return;
        }
        report.countAudited();
        requireCurrent(read, vouch, Violation.VALUE_STAYED_STALE);
    }

    /** The value must not have been replaced before {@code asOf} began. */
    private void requireCurrent(Event read, Event asOf, Violation otherwise) {
        Event next = replacedBefore(asOf, read);
        if (next != null) {
            report.violation(otherwise, read + " after " + next + " and " + asOf);
        }
    }

    /** The write that replaced the read's value, if it had ended before {@code asOf} began. */
    private @Nullable Event replacedBefore(Event asOf, Event read) {
        Event write = writeOfVersion.get(versionOf(read));
        Event next = write == null ? null : valueOf(writesOf(read).higherEntry(write.start()));
        return next != null && next.end() <= asOf.start() ? next : null;
    }

    private NavigableMap<Long, Event> writesOf(Event read) {
        return writes.getOrDefault(read.key(), Collections.emptyNavigableMap());
    }

    private static long versionOf(Event event) {
        return (long) event.key() << Integer.SIZE | Integer.toUnsignedLong(event.value());
    }

    private static @Nullable Event valueOf(Map.@Nullable Entry<Long, Event> entry) {
        return entry == null ? null : entry.getValue();
    }
}
