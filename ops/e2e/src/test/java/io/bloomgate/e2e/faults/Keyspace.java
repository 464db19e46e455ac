package io.bloomgate.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.format.Layout;
import io.bloomgate.format.Shape;
import io.bloomgate.testkit.RedisDeployment;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** What Redis holds of one filter. */
record Keyspace(RedisDeployment redis, Layout layout) {
    /** Longer than any lease or settle window, and shorter than a marker's TTL. */
    private static final Duration LASTING = Duration.ofSeconds(200);

    String row(long id) {
        return layout.row(Posts.hash(id));
    }

    boolean has(String key) {
        return !matching(key).isEmpty();
    }

    /** Whether the row has a value or a marker that no test can outwait. */
    boolean hasLastingEntry(long id) {
        return redis.holderOf(row(id))
                .filter(holder -> holder.commands().pttl(row(id)) > LASTING.toMillis())
                .isPresent();
    }

    /** One field of each partition's state. */
    List<String> states(String field) {
        return IntStream.range(0, Layout.PARTITIONS)
                .mapToObj(partition -> state(partition, field))
                .toList();
    }

    List<String> matching(String pattern) {
        return redis.primaries().stream()
                .flatMap(server -> server.commands().keys(pattern).stream())
                .toList();
    }

    /** Every key either belongs to the serving generation or will expire. */
    void assertNoLeftovers() {
        Set<String> wanted = new HashSet<>(Set.of(layout.owner()));
        for (int partition = 0; partition < Layout.PARTITIONS; partition++) {
            wanted.addAll(List.of(layout.state(partition), layout.unsettled(partition)));
            int segments = Shape.parse(state(partition, "shape")).segments();
            for (int segment = 0; segment < segments; segment++) {
                wanted.add(layout.segment(partition, segment));
            }
        }
        List<String> permanent = redis.primaries().stream()
                .flatMap(server -> server.commands().keys("bloomgate:{" + layout.filter() + "[:}]*").stream()
                        .filter(key -> server.commands().pttl(key) == -1))
                .toList();
        assertThat(permanent).containsExactlyInAnyOrderElementsOf(wanted);
    }

    private String state(int partition, String field) {
        String key = layout.state(partition);
        return redis.holderOf(key)
                .map(holder -> holder.commands().hget(key, field))
                .orElseThrow(() -> new AssertionError("Redis has no " + field + " in " + key));
    }
}
