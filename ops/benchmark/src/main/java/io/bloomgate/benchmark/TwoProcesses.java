package io.bloomgate.benchmark;

import io.bloomgate.testkit.ChildProcess;
import io.bloomgate.testkit.Scratch;
import java.io.Closeable;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;

/** An application, of type {@code A}, in two of {@link ReaderProcess}. They share the traffic evenly. */
final class TwoProcesses<A> implements Closeable {
    static final int COUNT = 2;

    private static final String HEAP = "-Xms1g -Xmx1g ";

    /** What one process does in a round. */
    interface Share<A> extends Serializable {
        Workload in(A application);
    }

    private record Instance(ChildProcess process, Path socket) {}

    private final Scratch files = Scratch.create("readers");
    private final List<Instance> instances = new ArrayList<>();

    /** Returns once both have started the application. */
    void start(ReaderProcess.Setup<A> setup) throws Exception {
        Map<String, String> environment =
                Map.of("JDK_JAVA_OPTIONS", HEAP + System.getenv().getOrDefault("JAVA_OPTS", ""));
        for (int nth = 0; nth < COUNT; nth++) {
            Path socket = files.resolve(nth + ".socket");
            instances.add(new Instance(
                    ChildProcess.startJava(
                            ReaderProcess.class, List.of(socket.toString()), environment, files.resolve(nth + ".log")),
                    socket));
        }
        for (Instance instance : instances) {
            instance.process.await("the process listens", () -> Files.exists(instance.socket));
        }
        askBoth(setup);
    }

    Workload each(Share<A> share) {
        return length -> {
            ReaderProcess.Job<A> job = application -> share.in(application).runWatchingCompiler(length);
            List<Tally> tallies = askBoth(job);
            Tally both = new Tally();
            tallies.forEach(both::add);
            // The sum of each one's own rate would be too high: one that starts or ends alone has both cores.
            Instant start = tallies.stream()
                    .map(tally -> tally.ended.minusNanos(tally.nanos))
                    .min(Instant::compareTo)
                    .orElseThrow();
            both.nanos = Duration.between(start, both.ended).toNanos();
            return both;
        };
    }

    /** Adds the processor time of both processes to the client's. */
    Callable<Usage> counted(Callable<Usage> meter) {
        return () -> meter.call()
                .plusClient(instances.stream()
                        .mapToDouble(
                                instance -> (double) instance.process.cpuTime().toNanos())
                        .sum());
    }

    private List<Tally> askBoth(Serializable message) throws Exception {
        List<Callable<Tally>> calls = new ArrayList<>();
        instances.forEach(instance -> calls.add(() -> ReaderProcess.ask(instance.socket, message)));
        List<Tally> tallies = new ArrayList<>();
        for (Future<Tally> tally : Loops.THREADS.invokeAll(calls)) {
            tallies.add(tally.get());
        }
        return tallies;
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
