package io.bloomgate.daemon.operate;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.google.errorprone.annotations.FormatMethod;
import com.google.errorprone.annotations.FormatString;
import io.bloomgate.daemon.operate.Notice.Tone;
import io.bloomgate.daemon.operate.Status.FilterStatus;
import io.bloomgate.daemon.readers.Reads;
import io.bloomgate.daemon.rebuild.History;
import io.bloomgate.format.Mode;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Words the notices for the page and for {@code status}: is the database protected, and what has that saved? */
final class Notices {
    private static final String SHIELDED = "The database is shielded";
    private static final String NOT_SHIELDED = "The database is not shielded";
    private static final String ABSENT_KEYS =
            "Requests for missing rows go to the database, up to each reader's limit, and the rest are refused with an overload error.";
    static final long WORRYING_LAG_MILLIS = 1000;
    private static final int MOST_NAMES = 3;

    /** A server that the daemon cannot use. */
    record Outage(String address, String cause) {
        String text() {
            return sentence(cause) + (cause.contains(address) ? "" : " Its address is " + address + ".");
        }
    }

    private final List<FilterStatus> filters;
    private final Reads unfiltered;
    private final List<Notice> notices = new ArrayList<>();

    private Notices(List<FilterStatus> filters, Reads unfiltered) {
        this.unfiltered = unfiltered;
        this.filters = filters;
    }

    static List<Notice> whileStarting(@Nullable String problem) {
        return List.of(new Notice(
                problem == null ? Tone.WARNING : Tone.BAD,
                "This daemon is starting",
                requireNonNullElse(problem, "It is checking the database and Redis.")));
    }

    static List<Notice> whileStandingBy(@Nullable String problem) {
        return List.of(new Notice(
                problem == null ? Tone.IDLE : Tone.BAD,
                "This daemon stands by",
                requireNonNullElse(
                        problem,
                        "Another daemon leads, and its page has the figures. This one takes over if that one stops.")));
    }

    static List<Notice> whileLeading(
            List<FilterStatus> filters,
            List<Status.CacheStatus> caches,
            Status.Verdict tables,
            Reads unfiltered,
            @Nullable Long lagMillis,
            @Nullable Outage redis,
            @Nullable Outage database) {
        Notices all = new Notices(filters, unfiltered);
        if (redis != null) {
            all.add(
                    Tone.BAD,
                    NOT_SHIELDED + ": Redis is out of reach",
                    "%s If callers cannot reach it either, they get rows from the database. %s",
                    redis.text(),
                    ABSENT_KEYS);
        }
        if (database != null) {
            all.add(
                    Tone.BAD,
                    "The daemon cannot follow the database",
                    "%s If the database is down, callers get cached rows, which may be out of date, and an error for any other. They are never told that a row is missing.",
                    database.text());
        }
        if (redis == null && database == null) {
            all.noteUntrusted();
            all.noteUnconfirmedTables(tables);
        }
        all.noteMissingFilters(caches);
        all.noteDoubts();
        all.noteWrongValues();
        if (redis == null) {
            all.noteModes();
        }
        boolean isShielded = all.notices.isEmpty();
        all.noteRebuilds();
        if (database == null && lagMillis != null && lagMillis > WORRYING_LAG_MILLIS) {
            all.add(
                    Tone.WARNING,
                    String.format(Locale.ROOT, "The daemon is %.1f s behind the database", lagMillis / 1000.0),
                    "Changed rows stay in the cache that much longer, and requests for missing rows wait.");
        }
        if (redis == null) {
            all.noteSilentReaders();
        }
        all.noteUnhappyCallers();
        all.notices.sort(Comparator.comparing(Notice::tone));
        if (isShielded) {
            all.notices.add(0, all.savings());
        }
        return all.notices;
    }

    private void noteMissingFilters(List<Status.CacheStatus> caches) {
        caches.stream()
                .filter(Status.CacheStatus::lacksFilter)
                .map(Status.CacheStatus::filter)
                .distinct()
                .limit(MOST_NAMES)
                .forEach(filter -> add(
                        Tone.BAD,
                        "Readers use the filter '" + filter + "', which this daemon lacks",
                        "Add it and run bloomgate reload. %s",
                        ABSENT_KEYS));
    }

    private void noteUntrusted() {
        List<FilterStatus> untrusted = where(filter -> !filter.trusted());
        if (!untrusted.isEmpty()) {
            boolean mendsItself = untrusted.stream().noneMatch(filter -> filter.state() == Status.State.UNAVAILABLE);
            add(
                    mendsItself ? Tone.WARNING : Tone.BAD,
                    notShielded(),
                    "%s %s",
                    mendsItself
                            ? "The daemon is building or repairing " + names(untrusted) + "."
                            : "The daemon cannot keep " + names(untrusted)
                                    + " up to date. The list of filters says why.",
                    ABSENT_KEYS);
        }
    }

    /** Where the filters are untrusted too, their notice says enough. */
    private void noteUnconfirmedTables(Status.Verdict tables) {
        if (tables.state() != Status.State.SERVING && notices.isEmpty()) {
            add(
                    Tone.WARNING,
                    "Readers are not told which tables change",
                    "%s Meanwhile they load a value again once it is older than maxStaleness.",
                    sentence(requireNonNullElse(tables.reason(), "The daemon is writing that to Redis")));
        }
    }

    private void noteWrongValues() {
        List<String> caches = allReads()
                .flatMap(reads -> reads.latelyWrong().stream())
                .distinct()
                .toList();
        if (!caches.isEmpty()) {
            add(
                    Tone.BAD,
                    "Wrong values were found in " + few(caches),
                    "Readers have dropped those, and keep that cache's values no longer than maxStaleness until its audit has been clean for 10 minutes. Look for a write with sql_log_bin=0, a loader that is not watched and reads a table which its filter lacks, or an ORM's own cache.");
        }
    }

    private void noteDoubts() {
        filters.stream()
                .flatMap(filter -> filter.doubtedCaches().stream())
                .forEach(doubted -> add(
                        Tone.BAD,
                        "Cache " + doubted.cache() + " has stopped rejecting",
                        "It called an existing row missing, so it now asks the database instead. %s",
                        doubted.reason()));
    }

    private void noteModes() {
        List<FilterStatus> off =
                where(filter -> filter.gate() && Mode.OFF.text().equals(filter.mode()));
        List<FilterStatus> shadow =
                where(filter -> filter.gate() && Mode.SHADOW.text().equals(filter.mode()));
        if (!off.isEmpty()) {
            add(
                    Tone.WARNING,
                    notShielded(),
                    "The mode of %s is off: every request for a missing row goes to the database. Rows that exist are still cached.",
                    names(off));
        }
        if (!shadow.isEmpty()) {
            add(
                    Tone.WARNING,
                    notShielded(),
                    "The mode of %s is shadow: every request for a missing row goes to the database, and readers only count what they would have rejected. So far that is %,d requests, %,d of them wrongly.",
                    names(shadow),
                    sum(shadow, spans -> spans.total().wouldReject()),
                    sum(shadow, spans -> spans.total().wouldBeWrong()));
        }
    }

    private void noteRebuilds() {
        for (FilterStatus filter : filters) {
            if (filter.heldUntil() != null) {
                add(
                        Tone.WARNING,
                        "Rebuilds of " + filter.name() + " are held back",
                        "Since a cancel, the daemon begins none by itself before %s, unless the filter goes out of service. Rebuild now, or force-rebuild, runs one and ends the hold.",
                        filter.heldUntil());
            } else if (!filter.history().isEmpty() && filter.history().get(0).outcome() == History.Outcome.FAILED) {
                add(
                        Tone.WARNING,
                        "Rebuilds of " + filter.name() + " are failing",
                        "%s The daemon keeps trying.",
                        sentence(String.valueOf(filter.history().get(0).reason())));
            }
        }
    }

    private void noteUnhappyCallers() {
        long refusals = sum(spans -> spans.lastMinute().refusals());
        long staleHits = sum(spans -> spans.lastMinute().staleHits());
        long failedLoads = sum(spans -> spans.lastMinute().failedLoads());
        long unstoredLoads = sum(spans -> spans.lastMinute().unstoredLoads());
        // A loader may throw now and then for reasons of the application's own.
        if (2 * failedLoads > sum(spans -> spans.lastMinute().loads())) {
            add(
                    Tone.WARNING,
                    "Loads are failing",
                    "In the last minute, %,d threw, which is most of them. The readers' logs say why.",
                    failedLoads);
        }
        if (unstoredLoads > 0) {
            add(
                    Tone.WARNING,
                    "Rows were not cached",
                    "In the last minute, Redis was full or out of reach for %,d loads, so those rows are loaded again at each request.",
                    unstoredLoads);
        }
        long unfollowedLoads = sum(spans -> spans.lastMinute().unfollowedLoads());
        if (unfollowedLoads > 0) {
            add(
                    Tone.WARNING,
                    "Loads read a server that no daemon follows",
                    "In the last minute, %,d did, so no change there evicts their values. If it is a replica, list it in bloomgate.replicas and read it through a replicaLoader.",
                    unfollowedLoads);
        }
        if (refusals > 0) {
            add(
                    Tone.WARNING,
                    "Requests were refused",
                    "In the last minute, %,d got an overload or deadline error.",
                    refusals);
        }
        if (staleHits > 0) {
            add(
                    Tone.WARNING,
                    "Old values were served",
                    "In the last minute, %,d requests got a value that may be out of date, since loading it again failed or was slow.",
                    staleHits);
        }
    }

    private void noteSilentReaders() {
        List<String> silent = allReads()
                .flatMap(reads -> reads.silent().stream())
                .map(Reads.Reader::name)
                .distinct()
                .toList();
        if (!silent.isEmpty()) {
            add(
                    Tone.WARNING,
                    "Readers have gone silent",
                    "Nothing has lately come from %s. A reader that still runs is cut off from Redis: it asks the database for every row, and is not counted here.",
                    few(silent));
        }
    }

    /** The notice for when all filters reject. It is green only if there is no other notice. */
    private Notice savings() {
        boolean hasReaders = allReads().anyMatch(reads -> !reads.readers().isEmpty());
        Tone tone = !notices.isEmpty() ? Tone.WARNING : hasReaders ? Tone.GOOD : Tone.IDLE;
        long requests = sum(spans -> spans.total().requests());
        if (!hasReaders) {
            return new Notice(
                    tone,
                    "Ready, and waiting for readers",
                    filters.isEmpty()
                            ? "The daemon follows every table, but no service reports a cache."
                            : "Every filter is up to date, but no service reports that it reads through one.");
        }
        String headline = filters.isEmpty() ? "The caches follow the database" : SHIELDED;
        return new Notice(
                tone,
                notices.isEmpty() ? headline : headline + ", with warnings",
                requests == 0
                        ? "Readers are connected, and have had no request yet."
                        : String.format(
                                Locale.ROOT,
                                "%,d of %,d requests were answered without it, %,d of them for missing rows.%s Counted since %s.",
                                sum(spans -> spans.total().saved()),
                                requests,
                                sum(spans -> spans.total().rejections()),
                                spotChecks(),
                                allReads().findFirst().orElseThrow().since().truncatedTo(ChronoUnit.SECONDS)));
    }

    /** Someone who asks for missing rows by hand sees nothing but spot checks. */
    private String spotChecks() {
        long checks = sum(spans -> spans.total().spotChecks());
        return checks == 0
                ? ""
                : String.format(Locale.ROOT, " Another %,d for missing rows were let through as spot checks.", checks);
    }

    private Stream<Reads> allReads() {
        return Stream.concat(reads(filters), Stream.of(unfiltered));
    }

    private long sum(ToLongFunction<Reads.Spans> figure) {
        return allReads().map(Reads::all).mapToLong(figure).sum();
    }

    private static Stream<Reads> reads(List<FilterStatus> of) {
        return of.stream().map(FilterStatus::reads).filter(Objects::nonNull);
    }

    private String notShielded() {
        return where(filter -> filter.gate()
                                && filter.trusted()
                                && Mode.ENFORCE.text().equals(filter.mode()))
                        .isEmpty()
                ? NOT_SHIELDED
                : "The database is only partly shielded";
    }

    private List<FilterStatus> where(Predicate<FilterStatus> test) {
        return filters.stream().filter(test).toList();
    }

    private static long sum(List<FilterStatus> of, ToLongFunction<Reads.Spans> figure) {
        return reads(of).map(Reads::all).mapToLong(figure).sum();
    }

    private static String names(List<FilterStatus> of) {
        return few(of.stream().map(FilterStatus::name).toList());
    }

    private static String few(List<String> names) {
        return names.stream().limit(MOST_NAMES).collect(joining(", "))
                + (names.size() > MOST_NAMES ? " and " + (names.size() - MOST_NAMES) + " more" : "");
    }

    private static String sentence(String text) {
        return text.endsWith(".") ? text : text + ".";
    }

    @FormatMethod
    private void add(Tone tone, String headline, @FormatString String detail, Object... arguments) {
        notices.add(new Notice(tone, headline, String.format(Locale.ROOT, detail, arguments)));
    }
}
