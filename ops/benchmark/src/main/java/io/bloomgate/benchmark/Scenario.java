package io.bloomgate.benchmark;

import java.util.Locale;

/** Scenarios run in this order. Those that share a testbed come first, and the last of them kills its daemon. */
enum Scenario {
    ABSENT,
    HIT,
    NEAR,
    SHIELD,
    MISS,
    REBUILD,
    IDLE,
    HANDOVER,
    MIXED,
    SPRING,
    WRITES,
    WIDE,
    TRANSACTION,
    EVENTS,
    GROWTH,
    CLUSTER,
    READERS;

    boolean sharesTestbed() {
        return compareTo(HANDOVER) <= 0;
    }

    /** The others need a server that they may strain or reconfigure, or one of MariaDB. */
    boolean runsOnGivenServers() {
        return compareTo(IDLE) <= 0 || this == MIXED;
    }

    /** A round that the host disturbed is repeated. A scenario with none can only be repeated as a whole. */
    boolean hasRounds() {
        return this != EVENTS && this != GROWTH;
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
            case WIDE -> Wide.run(bench);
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
