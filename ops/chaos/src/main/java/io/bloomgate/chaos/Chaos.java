package io.bloomgate.chaos;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Programs;
import io.bloomgate.testkit.RedisCluster;
import io.bloomgate.testkit.RedisDeployment;
import io.bloomgate.testkit.RedisSentinel;
import io.bloomgate.testkit.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Runs a {@link Phase} on each kind of Redis, and prints the {@link Report}. */
public final class Chaos {
    private record Kind(String name, Supplier<RedisDeployment> start, boolean onTwoServers) {}

    private static final List<Kind> KINDS = List.of(
            new Kind("standalone", RedisServer::start, true),
            new Kind("sentinel", RedisSentinel::start, false),
            new Kind("cluster", RedisCluster::start, false));

    private Chaos() {}

    /** Takes the minutes, the seed, and {@code mariadb} or {@code mysql}. */
    public static void main(String[] arguments) throws IOException {
        Report report = run(
                Duration.ofMinutes(Long.parseLong(arguments[0])),
                Long.parseLong(arguments[1]),
                arguments[2].equals("mysql") ? Flavour.MYSQL_8_4 : Flavour.MARIADB);
        System.exit(report.violations().isEmpty() ? 0 : 1);
    }

    public static Report run(Duration length, long seed, Flavour flavour) throws IOException {
        Path directory = Programs.inCheckout("ops/chaos/target/run");
        if (Files.exists(directory)) {
            MoreFiles.deleteRecursively(directory, RecursiveDeleteOption.ALLOW_INSECURE);
        }
        System.out.println("Chaos on " + flavour + " with seed " + seed
                + ". Logs, and histories that show a violation, go to " + directory);
        long start = System.nanoTime();
        Consumer<String> progress = text -> {
            Duration elapsed = Duration.ofNanos(System.nanoTime() - start);
            System.out.printf("%3d:%02d  %s%n", elapsed.toMinutes(), elapsed.toSecondsPart(), text);
        };
        Report report = new Report();
        Random seeds = new Random(seed);
        long until = start;
        for (Kind kind : KINDS) {
            progress.accept("== On Redis as " + kind.name());
            until += length.dividedBy(KINDS.size()).toNanos();
            new Phase(new Dice(new Random(seeds.nextLong())), report, directory.resolve(kind.name()), progress)
                    .run(flavour, kind.start(), kind.onTwoServers(), until);
        }
        report.requireEnoughFor(length);
        progress.accept("== Done");
        System.out.print(report.text());
        return report;
    }
}
