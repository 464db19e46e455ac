package io.bloomgate.benchmark;

import com.google.common.base.Stopwatch;
import io.bloomgate.testkit.ChildProcess;
import io.bloomgate.testkit.Scratch;
import java.io.Closeable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;

/** Two of {@link SpringProcess}, which share the traffic evenly. */
final class SpringInstances implements Closeable {
    static final int COUNT = 2;

    private static final String HEAP = "-Xms512m -Xmx512m ";

    private record Instance(ChildProcess process, Path socket) {}

    private final Scratch files = Scratch.create("spring");
    private final List<Instance> instances = new ArrayList<>();

    SpringInstances(Testbed testbed) {
        Map<String, String> environment =
                Map.of("JDK_JAVA_OPTIONS", HEAP + System.getenv().getOrDefault("JAVA_OPTS", ""));
        for (int nth = 0; nth < COUNT; nth++) {
            Path socket = files.resolve(nth + ".socket");
            List<String> arguments = List.of(
                    socket.toString(),
                    testbed.table.pool.getJdbcUrl(),
                    testbed.table.pool.getUsername(),
                    testbed.redis.url());
            instances.add(new Instance(
                    ChildProcess.startJava(SpringProcess.class, arguments, environment, files.resolve(nth + ".log")),
                    socket));
        }
        for (Instance instance : instances) {
            instance.process.await("the application has started", () -> Files.exists(instance.socket));
        }
    }

    /** The numbers are for both processes together. The edits are the tally's background. */
    Workload traffic(SpringContender contender, int readingThreads, int editsPerSecond) {
        return length -> {
            var share = new SpringProcess.Traffic(contender, readingThreads / COUNT, editsPerSecond / COUNT, length);
            List<Callable<Tally>> calls = new ArrayList<>();
            instances.forEach(instance -> calls.add(() -> SpringProcess.ask(instance.socket, share)));
            Stopwatch time = Stopwatch.createStarted();
            Tally both = new Tally();
            for (Future<Tally> tally : Loops.THREADS.invokeAll(calls)) {
                both.add(tally.get());
            }
            // The sum of each one's own rate would be too high: one that starts or ends alone has both cores.
            both.nanos = time.elapsed().toNanos();
            return both;
        };
    }

    /** Prints what the applications have logged, which is only warnings and errors. */
    @Override
    public void close() {
        for (Instance instance : instances) {
            // Not killed, so that a profile is written.
            instance.process.terminate();
            instance.process
                    .log()
                    .lines()
                    .filter(line -> !line.startsWith("NOTE: Picked up"))
                    .forEach(System.err::println);
        }
        files.close();
    }
}
