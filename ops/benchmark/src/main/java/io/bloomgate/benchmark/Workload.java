package io.bloomgate.benchmark;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.base.Stopwatch;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.concurrent.Future;

/** What one contender does in one round. */
interface Workload {
    Tally run(Duration length) throws Exception;

    /** Goes on until the JIT compiler has all but stopped, since some contenders have far more code than others. */
    default void warmUp(Duration longest) throws Exception {
        Duration slice = Duration.ofMillis(500);
        Stopwatch time = Stopwatch.createStarted();
        for (int quietSlices = 0; quietSlices < 2 && time.elapsed().compareTo(longest) < 0; ) {
            quietSlices = runWatchingCompiler(slice).wasCompiling() ? 0 : quietSlices + 1;
        }
    }

    /** Also notes how long this process's JIT compiler was at work. */
    default Tally runWatchingCompiler(Duration length) throws Exception {
        CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
        long before = compiler.getTotalCompilationTime();
        Tally tally = run(length);
        tally.compilingNanos +=
                Duration.ofMillis(compiler.getTotalCompilationTime() - before).toNanos();
        return tally;
    }

    /** Fails at the end of a round that had a wrong answer. */
    default Workload neverWrong(String name) {
        return length -> {
            Tally tally = run(length);
            checkState(tally.wrong == 0, "%s gave %s wrong answers of %s.", name, tally.wrong, tally.answers());
            return tally;
        };
    }

    /** Only this workload is measured, but the wrong answers and errors of both count. */
    default Workload beside(Workload background) {
        return length -> {
            Future<Tally> other = Loops.THREADS.submit(() -> background.run(length));
            Tally measured = run(length);
            measured.background = other.get();
            measured.addFaults(measured.background);
            return measured;
        };
    }
}
