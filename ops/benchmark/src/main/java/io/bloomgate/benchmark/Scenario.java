package io.bloomgate.benchmark;

import java.util.Locale;

/** Scenarios run in this order, so that those which write to the shared table come after those which need it still. */
enum Scenario {
    ABSENT,
    HIT,
    NEAR,
    SHIELD,
    MISS,
    REBUILD,
    IDLE,
    FENCE,
    WRITERS,
    FRESH,
    MIXED,
    SPRING,
    WRITES,
    TRANSACTION,
    HANDOVER,
    EVENTS,
    GROWTH,
    CLUSTER,
    READERS;

    /** The others need a server that they may strain or reconfigure, or one of MariaDB. */
    boolean runsOnGivenServers() {
        return compareTo(MIXED) <= 0 && this != FRESH;
    }

    void run(Bench bench) throws Exception {
        switch (this) {
            case ABSENT -> AbsentKeys.run(bench);
            case HIT -> RedisHits.run(bench);
            case NEAR -> NearHits.run(bench);
            case SHIELD -> DatabaseShield.run(bench);
            case MISS -> Misses.run(bench);
            case REBUILD -> Rebuilds.run(bench);
            case IDLE -> IdleDaemon.run(bench);
            case FENCE -> FenceLatency.run(bench);
            case WRITERS -> WritersUnderFlood.run(bench);
            case FRESH -> FreshRows.run(bench);
            case MIXED -> MixedTraffic.run(bench);
            case SPRING -> SpringCaches.run(bench);
            case WRITES -> WriteCosts.run(bench);
            case TRANSACTION -> LargeTransaction.run(bench);
            case HANDOVER -> Handovers.run(bench);
            case EVENTS -> OrdinaryEvents.run(bench);
            case GROWTH -> Growth.run(bench);
            case CLUSTER -> ThreeShards.run(bench);
            case READERS -> ManyReaders.run(bench);
        }
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
