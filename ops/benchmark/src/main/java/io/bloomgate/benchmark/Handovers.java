package io.bloomgate.benchmark;

import static com.google.common.base.Preconditions.checkState;

import io.bloomgate.sdk.GatedCache;
import io.bloomgate.testkit.ChildProcess;
import io.bloomgate.testkit.DaemonProcess;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** How long the shield is down when the leader goes, under a flood of absent keys. */
final class Handovers {
    private static final int FLOOD = 1_000;
    private static final int MOST_ROUNDS = 3;
    private static final Duration PROBE_PAUSE = Duration.ofMillis(5);
    private static final Duration STEADY = Duration.ofSeconds(1);
    private static final Duration LONGEST_GAP = Duration.ofMinutes(5);

    private record Outcome(double gapSeconds, double refused, long scanned) {}

    private final Bench bench;
    private final Testbed testbed;
    private final GatedCache<Long, Post> cache;
    private final Table results = new Table("The leader", "Shield down, s", "Calls refused", "Index entries scanned");

    private Handovers(Bench bench, Testbed testbed, GatedCache<Long, Post> cache) {
        this.bench = bench;
        this.testbed = testbed;
        this.cache = cache;
    }

    static void run(Bench bench) throws Exception {
        Testbed testbed = bench.testbed();
        try (Gated reader = new Gated(testbed)) {
            new Handovers(bench, testbed, reader.cache("handover", testbed.table::load)).measureAll();
        }
    }

    private void measureAll() throws Exception {
        try (DaemonProcess second = testbed.startAnotherDaemon()) {
            List<DaemonProcess> both = List.of(testbed.daemon, second);
            measure("is stopped with SIGTERM", both, leader -> leader.process().terminate());
            measure("is killed", both, leader -> leader.process().kill());
            measure("is frozen", both, leader -> leader.process().freeze());
            second.process().terminate();
        }
        measure("restarts, with no standby", List.of(testbed.daemon), leader -> {
            leader.process().terminate();
            leader.startAgain();
        });
        bench.report.table("Handovers, under %,d absent keys a second".formatted(FLOOD), results);
    }

    private void measure(String fault, List<DaemonProcess> daemons, Consumer<DaemonProcess> strike) throws Exception {
        List<Outcome> rounds = new ArrayList<>();
        while (rounds.size() < Math.min(MOST_ROUNDS, bench.options.rounds())) {
            rounds.add(StolenTime.undisturbed(fault, bench.options.publish, () -> round(daemons, strike)));
        }
        results.row(
                fault,
                new Spread(rounds.stream().map(Outcome::gapSeconds).toList()),
                new Spread(rounds.stream().map(Outcome::refused).toList()),
                rounds.stream().mapToLong(Outcome::scanned).sum());
    }

    private Outcome round(List<DaemonProcess> daemons, Consumer<DaemonProcess> strike) throws Exception {
        DaemonProcess leader = awaitLeader(daemons);
        long scannedBefore = scannedSoFar();
        AtomicBoolean over = new AtomicBoolean();
        Future<Tally> flood = Loops.THREADS.submit(() -> floodUntil(over));
        Duration gap;
        try {
            gap = longestGap(() -> strike.accept(leader));
        } finally {
            over.set(true);
        }
        checkState(flood.get().wrong == 0, "An answer was wrong.");
        Outcome outcome =
                new Outcome(gap.toMillis() / 1e3, (double) flood.get().errors, scannedSoFar() - scannedBefore);
        revive(leader);
        return outcome;
    }

    /** Between two absent keys that the filter denies with a fence. The fault strikes in the midst of these probes. */
    private Duration longestGap(Runnable strike) throws Exception {
        long lastDenial = System.nanoTime();
        long strikesAt = lastDenial + STEADY.toNanos();
        long steadySince = lastDenial;
        long longest = 0;
        Future<?> struck = null;
        while (struck == null || !struck.isDone() || lastDenial - steadySince < STEADY.toNanos()) {
            if (struck == null && System.nanoTime() - strikesAt > 0) {
                struck = Loops.THREADS.submit(strike);
                lastDenial = System.nanoTime();
                steadySince = lastDenial;
            }
            boolean denied = !cache.mightExist(testbed.keys.absent());
            long now = System.nanoTime();
            checkState(now - lastDenial < LONGEST_GAP.toNanos(), "The shield has not returned.");
            if (denied) {
                longest = struck == null ? 0 : Math.max(longest, now - lastDenial);
                lastDenial = now;
            } else {
                steadySince = now;
            }
            Thread.sleep(PROBE_PAUSE.toMillis());
        }
        struck.get();
        return Duration.ofNanos(longest);
    }

    private Tally floodUntil(AtomicBoolean over) throws Exception {
        Workload flood =
                Loops.open(FLOOD, () -> cache.get(testbed.keys.absent()).isEmpty());
        Tally all = new Tally();
        while (!over.get()) {
            all.add(flood.run(Duration.ofMillis(500)));
        }
        return all;
    }

    /** A look-up by key does not count here, and a scan counts each row. */
    private long scannedSoFar() {
        return testbed.table.database().globalStatus("Handler_read_next");
    }

    private static DaemonProcess awaitLeader(List<DaemonProcess> daemons) {
        daemons.forEach(DaemonProcess::awaitReady);
        ChildProcess any = daemons.get(0).process();
        any.await(
                "one daemon leads, and all are ready",
                () -> daemons.stream().filter(Handovers::leads).count() == 1
                        && daemons.stream().allMatch(DaemonProcess::isReady));
        return daemons.stream().filter(Handovers::leads).findFirst().orElseThrow();
    }

    private static boolean leads(DaemonProcess daemon) {
        return daemon.status().path("role").asText().equals("leader");
    }

    private static void revive(DaemonProcess daemon) {
        if (daemon.process().isAlive()) {
            daemon.process().thaw();
        } else {
            daemon.startAgain();
        }
    }
}
