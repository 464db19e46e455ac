package io.bloomgate.benchmark;

import java.time.Duration;
import java.util.concurrent.Future;

/** What one contender does in one round. */
interface Workload {
    Tally run(Duration length) throws Exception;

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
