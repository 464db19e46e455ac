package io.bloomgate.chaos;

import com.google.common.base.Throwables;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import io.bloomgate.testkit.ChildProcess;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.RedisDeployment;
import io.bloomgate.testkit.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * A part of the run, on one kind of Redis and fresh servers. It goes in rounds: a few faults in quick succession, the
 * wait for the shield, and a calm that is long enough for the {@link Checker} to expect fresh values.
 */
final class Phase {
    /** Shorter than the default, so that a value which was loaded while no daemon was heard is soon gone. */
    static final Duration SETTLE_WINDOW = Duration.ofSeconds(3);

    private static final Duration AUDIT = Duration.ofSeconds(2);
    private static final int MOST_FAULTS_IN_A_ROUND = 6;
    private static final int LEAST_FAULTS_IN_A_ROUND = 2;

    private final Dice dice;
    private final Report report;
    private final Path directory;
    private final Consumer<String> progress;
    private final List<Service> services = new ArrayList<>();
    private final Deque<Fault> deck = new ArrayDeque<>();

    Phase(Dice dice, Report report, Path directory, Consumer<String> progress) {
        this.dice = dice;
        this.report = report;
        this.directory = directory;
        this.progress = progress;
    }

    /** Runs at least one round, and checks the histories. They are deleted unless they show a violation. */
    void run(Flavour flavour, Supplier<RedisDeployment> deployment, boolean onTwoServers, long untilNanos)
            throws IOException {
        int violationsBefore = report.violations().size();
        Path ownHistory = Files.createDirectories(directory).resolve("history");
        List<Path> histories = new ArrayList<>(List.of(ownHistory));
        try (Rig rig = Rig.on(flavour)
                .databaseOptions(Databases.serverOptions(flavour))
                .withReplica()
                .redis(deployment.get())
                .start()) {
            History history = rig.own(new History(ownHistory));
            Databases databases = new Databases(rig, dice, history);
            Optional<SecondPrimary> second =
                    onTwoServers ? Optional.of(new SecondPrimary(rig, dice)) : Optional.empty();
            Extras extras = new Extras(
                    () -> second.map(server -> server.database).orElseGet(databases::primary), history, dice);
            Strains strains = new Strains(databases, dice);
            RedisDeployment redis = rig.redisDeployment();
            Daemons daemons = rig.own(new Daemons(settings(rig, databases, second), dice, directory));
            daemons.awaitReady();
            for (int i = 0; i < Posts.SERVICES; i++) {
                Path own = directory.resolve("service-" + i);
                long seed = dice.random().nextLong();
                services.add(rig.own(new Service(
                        i,
                        own,
                        redis.url(),
                        databases,
                        second.map(server -> server.database.jdbcUrl()).orElse(""),
                        seed)));
            }
            RedisFaults redisFaults = new RedisFaults(redis, dice);
            List<Fault> general = Lists.newArrayList(Iterables.concat(
                    redisFaults.ofAnyDeployment(),
                    daemons.faults(),
                    databases.faults(daemons::awaitReady),
                    new OddWrites(databases, history, dice).faults(),
                    extras.faults(),
                    second.map(SecondPrimary::faults).orElse(List.of()),
                    strains.faults(),
                    List.of(pausedService(history))));
            playRounds(redisFaults.ofThisDeployment(), general, daemons, history, untilNanos);
            for (Service service : services) {
                histories.add(service.finish());
            }
        } catch (Exception e) {
            // With writes missing from the histories, their reads cannot be judged.
            report.violation(Violation.RUN_BROKE_DOWN, Throwables.getStackTraceAsString(e));
            return;
        }
        new Checker(SETTLE_WINDOW, report).check(histories);
        if (report.violations().size() == violationsBefore) {
            for (Path history : histories) {
                Files.delete(history);
            }
        }
    }

    private static DaemonProcess.Builder settings(Rig rig, Databases databases, Optional<SecondPrimary> second) {
        return rig.daemonWithDefaults()
                .set("quarkus.datasource.jdbc.url", databases.urlForDaemons())
                .set("bloomgate.settle-window", SETTLE_WINDOW.toSeconds() + "s")
                .set("bloomgate.replicas", databases.addressesOfBoth())
                .filter(Posts.NAME, "posts, extras", "id")
                .set(
                        "bloomgate.filters." + Posts.NAME + ".joins",
                        Posts.JOIN_ON_THE_KEY + (second.isPresent() ? "" : ", " + Posts.JOIN_BY_LOOK_UP))
                .set("bloomgate.servers", second.map(SecondPrimary::address).orElse(""))
                .filter("tags", "tags", "id")
                .set("bloomgate.unrelated-tables", "jobs")
                // These daemons die young, before the optimising compiler would pay off.
                .environment("JAVA_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC");
    }

    private void playRounds(List<Fault> special, List<Fault> general, Daemons daemons, History history, long until)
            throws Exception {
        if (!awaitShield(daemons, System.nanoTime())) {
            return;
        }
        // Even the shortest phase meets a fault of its own kind of Redis.
        deck.add(special.get(0));
        do {
            inject(pausedService(history));
            int faults = dice.random().nextInt(LEAST_FAULTS_IN_A_ROUND, MOST_FAULTS_IN_A_ROUND + 1);
            for (int i = 0; i < faults && (i < LEAST_FAULTS_IN_A_ROUND || System.nanoTime() < until); i++) {
                if (deck.isEmpty()) {
                    deck.addAll(dice.shuffled(Lists.newArrayList(Iterables.concat(special, general))));
                }
                dice.pause(0, 2000);
                inject(deck.remove());
                requireAlive(daemons);
            }
        } while (calmDown(daemons, history) && System.nanoTime() < until);
    }

    /** Mostly for longer than its lease, while the other service goes on announcing. */
    private Fault pausedService(History history) {
        return new Fault("Service: paused", () -> {
            int number = dice.random().nextInt(services.size());
            long start = System.nanoTime();
            services.get(number).process().freeze();
            dice.pause(200, 2000);
            services.get(number).process().thaw();
            history.add(Event.until(Event.Kind.PAUSE, number, 0, start));
        });
    }

    private void inject(Fault fault) throws Exception {
        progress.accept(fault.name());
        report.fault(fault.name(), System.nanoTime());
        fault.inject().run();
    }

    private boolean calmDown(Daemons daemons, History history) throws IOException, InterruptedException {
        long start = System.nanoTime();
        if (!awaitShield(daemons, start)) {
            return false;
        }
        Duration recovery = Duration.ofNanos(System.nanoTime() - start);
        report.recovered(recovery);
        progress.accept("  the shield and both daemons are back after " + recovery.toMillis() + " ms");
        Thread.sleep(SETTLE_WINDOW.plus(Checker.LOAD_GRACE).plus(AUDIT).toMillis());
        history.add(Event.until(Event.Kind.CALM, 0, 0, start));
        return true;
    }

    private boolean awaitShield(Daemons daemons, long since) throws IOException, InterruptedException {
        while (!isShielded(since) || !daemons.areReady()) {
            requireAlive(daemons);
            if (System.nanoTime() - since > ChildProcess.PATIENCE.toNanos()) {
                report.violation(Violation.SHIELD_DID_NOT_RETURN, "see the logs in " + directory);
                return false;
            }
            Thread.sleep(100);
        }
        return true;
    }

    private boolean isShielded(long since) throws IOException {
        for (Service service : services) {
            if (!service.wasShieldedSince(since)) {
                return false;
            }
        }
        return true;
    }

    private void requireAlive(Daemons daemons) {
        for (ChildProcess process :
                Iterables.concat(daemons.processes(), Lists.transform(services, Service::process))) {
            if (!process.isAlive()) {
                throw new IllegalStateException("A process has ended by itself. See the logs in " + directory);
            }
        }
    }
}
