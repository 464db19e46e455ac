package io.bloomgate.chaos;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import com.google.common.base.Splitter;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.testkit.ChildProcess;
import io.bloomgate.testkit.Database;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicBoolean;

/** A process that reads and writes, with the SDK at its default settings. It is steered through a directory. */
public final class Service implements Closeable {
    private static final String HISTORY = "history";
    private static final String STOP = "stop";
    /** Holds the time since which the probe has found the shield up. */
    private static final String SHIELDED = "shielded";

    private static final int PROBE_PAUSE_MILLIS = 400;

    private final Path directory;
    private final ChildProcess process;

    Service(int number, Path directory, String redisUrl, Databases databases, String secondUrl, long seed)
            throws IOException {
        this.directory = Files.createDirectories(directory);
        process = ChildProcess.startJava(
                Service.class,
                List.of(
                        String.valueOf(number),
                        redisUrl,
                        databases.urlForServices(),
                        String.valueOf(seed),
                        String.join(",", databases.urlsOfBoth()),
                        secondUrl),
                Map.of(
                        Posts.PASSWORD_VARIABLE,
                        Database.PASSWORD,
                        "JDK_JAVA_OPTIONS",
                        "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xms256m -Xmx256m"),
                directory.resolve("service.log"));
    }

    ChildProcess process() {
        return process;
    }

    boolean wasShieldedSince(long nanos) throws IOException {
        Path file = directory.resolve(SHIELDED);
        return Files.exists(file) && Long.parseLong(Files.readString(file)) >= nanos;
    }

    /** Lets its writes and reads end, and returns its history. */
    Path finish() throws IOException {
        Files.createFile(directory.resolve(STOP));
        process.awaitSuccess();
        return directory.resolve(HISTORY);
    }

    @Override
    public void close() {
        process.close();
    }

    /** Runs in the service's directory. */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        int number = Integer.parseInt(arguments[0]);
        String jdbcUrl = arguments[2];
        SplittableRandom random = new SplittableRandom(Long.parseLong(arguments[3]));
        AtomicBoolean goOn = new AtomicBoolean(true);
        try (History history = new History(Path.of(HISTORY));
                Bloomgate gate = Bloomgate.connect(arguments[1])) {
            Reads reads =
                    new Reads(gate, jdbcUrl, arguments[5], Splitter.on(',').splitToList(arguments[4]), number, history);
            SplittableRandom keys = random.split();
            List<Thread> threads = new ArrayList<>(List.of(start(() -> reads.flood(keys, goOn::get))));
            for (int i = 0; i < Posts.WRITERS_PER_SERVICE; i++) {
                Writes writes = new Writes(
                        number * Posts.WRITERS_PER_SERVICE + i,
                        jdbcUrl,
                        arguments[5].isEmpty(),
                        reads,
                        history,
                        random.split());
                threads.add(start(() -> writes.run(goOn::get)));
            }
            probeUntilStopped(new Probe(gate, random), history);
            goOn.set(false);
            for (Thread thread : threads) {
                thread.join();
            }
            reads.awaitAll();
        }
    }

    private static void probeUntilStopped(Probe probe, History history) throws IOException, InterruptedException {
        while (!Files.exists(Path.of(STOP))) {
            OptionalLong confirmedSince = probe.confirm();
            if (confirmedSince.isPresent()) {
                long start = confirmedSince.getAsLong();
                history.add(Event.until(Event.Kind.VOUCHED, 0, 0, start));
                Path written = Files.writeString(Path.of(SHIELDED + ".new"), String.valueOf(start));
                Files.move(written, Path.of(SHIELDED), ATOMIC_MOVE);
            }
            Thread.sleep(PROBE_PAUSE_MILLIS);
        }
    }

    private static Thread start(Action work) {
        Thread thread = new Thread(() -> {
            try {
                work.run();
            } catch (Exception e) {
                e.printStackTrace();
                System.exit(1);
            }
        });
        thread.setDaemon(true);
        thread.start();
        return thread;
    }
}
