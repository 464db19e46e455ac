package io.bloomgate.e2e.binlog;

import static io.bloomgate.e2e.binlog.Outcome.PARTLY_CLEARED;
import static io.bloomgate.e2e.binlog.Scenario.UPDATE;
import static io.bloomgate.e2e.binlog.Scenario.scenario;
import static io.bloomgate.testkit.Patient.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.testkit.Flavour;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class LargeTransactionIT {
    private static final long FIRST = 101;
    private static final long LAST = FIRST + 999_999;

    @Test
    void losesNoKeyOfAMillionInASmallHeapWhileRedisStalls() {
        try (ScenarioContext context = new ScenarioContext(
                Flavour.MARIADB, daemon -> daemon.set("bloomgate.filters.posts.capacity", "1500000"))) {
            scenario("Redis stalls during a million-row transaction", PARTLY_CLEARED)
                    .when(LargeTransactionIT::commitWhileRedisStalls)
                    .run(context);

            assertThat(LongStream.iterate(FIRST, key -> key <= LAST, key -> key + 999))
                    .allMatch(key -> context.posts.get(key).isPresent());
            // A rebuild compares every key of the table with the bits that the stream has set.
            context.forceRebuild("posts");
            assertThat(context.drift()).isZero();
        }
    }

    private static void commitWhileRedisStalls(ScenarioContext context) {
        context.redis.process().freeze();
        try {
            context.execute(
                    "BEGIN",
                    "INSERT INTO posts (id, title) SELECT seq, REPEAT('x', 100) FROM seq_%d_to_%d"
                            .formatted(FIRST, LAST),
                    UPDATE,
                    Scenario.INSERT,
                    "COMMIT");
            // More than this heap lets the daemon hold back for Redis.
            await("the stream goes on without Redis").until(() -> keysStreamed(context) > LAST - FIRST);
        } finally {
            context.redis.process().thaw();
        }
    }

    private static long keysStreamed(ScenarioContext context) {
        return context.daemon.status("posts").path("rows").asLong();
    }
}
