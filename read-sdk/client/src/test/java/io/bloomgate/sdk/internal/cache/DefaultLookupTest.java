package io.bloomgate.sdk.internal.cache;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.sdk.InMemoryBloomgate;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class DefaultLookupTest {
    @AutoClose
    private final Bloomgate gate = new InMemoryBloomgate().connect();

    @Test
    void aCancelledReadStillEndsAtItsDeadlineAndDoesNotRetryAHungLoader() throws InterruptedException {
        CountDownLatch givenUp = new CountDownLatch(1);
        GatedCache<Long, String> cache = gate.cache("pages", Long.class, String.class)
                .deadline(Duration.ofMillis(400))
                .build(id -> {
                    try {
                        new CountDownLatch(1).await();
                        return Optional.empty();
                    } finally {
                        givenUp.countDown();
                    }
                });

        cache.getAsync(1L).cancel(false);
        givenUp.await();

        assertThat(cache.stats().count(Event.LOAD)).isOne();
    }
}
