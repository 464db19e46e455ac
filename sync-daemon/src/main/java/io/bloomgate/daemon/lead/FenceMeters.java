package io.bloomgate.daemon.lead;

import io.bloomgate.daemon.publish.Fences;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Metrics;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;

/** Counts and times the fences of all filters together, since they share each read of the binlog's end. */
final class FenceMeters implements Fences.Listener {
    private final Counter asks = Counter.builder("bloomgate.fence.asks")
            .description("Readers' asks that a fence has answered")
            .register(Metrics.globalRegistry);
    private final Counter confirmed = fences("vouched");
    private final Counter declined = fences("declined");
    private final Timer latency = Timer.builder("bloomgate.fence.duration")
            .description("From collecting a fence's asks to sending its answer")
            .serviceLevelObjectives(LongStream.of(1, 2, 5, 10, 25, 50, 100, 250, 1_000, 5_000)
                    .mapToObj(Duration::ofMillis)
                    .toArray(Duration[]::new))
            .register(Metrics.globalRegistry);

    private static Counter fences(String outcome) {
        return Counter.builder("bloomgate.fences")
                .description("Fences answered; a declined one leaves out some or all partitions")
                .tag("outcome", outcome)
                .register(Metrics.globalRegistry);
    }

    @Override
    public void answered(int askCount, boolean confirmedAll, long nanos) {
        asks.increment(askCount);
        (confirmedAll ? confirmed : declined).increment();
        latency.record(nanos, TimeUnit.NANOSECONDS);
    }
}
