package io.bloomgate.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Multiset;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Drives the real protocol classes and Lua scripts through seeded schedules. {@code -Dschedules=N} runs more of them,
 * and {@code -Dseed=N} prints every step of one. The tests run side by side, and each schedule on one thread.
 */
@Execution(ExecutionMode.CONCURRENT)
class SimulationTest {
    private static final int SCHEDULES = Integer.getInteger("schedules", 2_000);
    private static final int LEAST_OCCURRENCES = SCHEDULES / 100;

    /** A quick run searches as far as any, since the search ends at the first seed that shows the fault. */
    private static final int SEEDS_PER_MUTATION = 10_000;

    @BeforeAll
    static void silenceWarningsOfAbsentDaemons() {
        System.setProperty("org.slf4j.simpleLogger.log.io.bloomgate.sdk", "error");
    }

    @Test
    void keepsThePromises() {
        LuaScripts scripts = new LuaScripts(Mutation.NONE::source);
        Long replayed = Long.getLong("seed");
        if (replayed != null) {
            assertKept(replayed, new Schedule(replayed, Mutation.NONE, scripts, System.out::println).run());
            return;
        }
        Multiset<Fault> faults = EnumMultiset.create(Fault.class);
        Multiset<Seen> seen = EnumMultiset.create(Seen.class);
        Multiset<Downtime> downtimes = EnumMultiset.create(Downtime.class);
        for (long seed = 0; seed < SCHEDULES; seed++) {
            Schedule schedule = new Schedule(seed, Mutation.NONE, scripts, null).run();
            assertKept(seed, schedule);
            faults.addAll(schedule.world.faults);
            downtimes.addAll(schedule.world.downtimes);
            seen.addAll(schedule.world.seen);
        }

        System.out.printf("%,d schedules%nFaults: %s%nSeen: %s%n", SCHEDULES, faults, seen);
        assertThat(Fault.values()).allMatch(fault -> faults.count(fault) >= LEAST_OCCURRENCES, "struck often");
        assertThat(Downtime.values()).allMatch(kind -> downtimes.count(kind) >= LEAST_OCCURRENCES, "came often");
        assertThat(Seen.values()).allMatch(event -> seen.count(event) >= LEAST_OCCURRENCES, "was seen often");
    }

    @ParameterizedTest
    @EnumSource(names = "NONE", mode = EnumSource.Mode.EXCLUDE)
    void noticesASafeguardThatIsTakenOut(Mutation mutation) {
        LuaScripts scripts = new LuaScripts(mutation::source);

        OptionalLong caught = LongStream.range(0, SEEDS_PER_MUTATION)
                .filter(seed -> new Schedule(seed, mutation, scripts, null)
                        .allowingOnly(mutation.faults()).run().promises.violations.stream()
                                .anyMatch(violation -> violation.promise() == mutation.breaks))
                .findFirst();

        assertThat(caught).as("a seed at which %s is broken", mutation.breaks).isPresent();
        assertKept(
                caught.getAsLong(),
                new Schedule(caught.getAsLong(), Mutation.NONE, new LuaScripts(Mutation.NONE::source), null)
                        .allowingOnly(mutation.faults())
                        .run());
        System.out.printf("%s breaks %s at seed %d%n", mutation, mutation.breaks, caught.getAsLong());
    }

    @Test
    void replaysASeedExactly() {
        assertThat(trace(7)).hasSizeGreaterThan(100).isEqualTo(trace(7)).isNotEqualTo(trace(8));
    }

    private static List<String> trace(long seed) {
        List<String> lines = new ArrayList<>();
        new Schedule(seed, Mutation.NONE, new LuaScripts(Mutation.NONE::source), lines::add).run();
        return lines;
    }

    private static void assertKept(long seed, Schedule schedule) {
        assertThat(schedule.promises.violations)
                .as(
                        "Seed %d. To see each step: ops/test --only SimulationTest#keepsThePromises -Dseed=%d%n",
                        seed, seed)
                .isEmpty();
    }
}
