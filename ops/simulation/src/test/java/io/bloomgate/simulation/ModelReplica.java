package io.bloomgate.simulation;

import io.bloomgate.simulation.ModelDatabase.Commit;
import io.bloomgate.simulation.ModelDatabase.Row;
import java.util.HashMap;
import java.util.Map;

/** Applies the binlog in order, after a lag. It may show a commit before the primary does. */
final class ModelReplica {
    private final World world;
    private final Map<Long, Row> rows;
    private int applied;
    private double lastDue;

    /** Whether the daemons can ask it. */
    boolean isReachable = true;

    ModelReplica(World world, Map<Long, Row> first) {
        this.world = world;
        this.rows = new HashMap<>(first);
    }

    Row row(long key) {
        return rows.get(key);
    }

    int applied() {
        return applied;
    }

    /** For a row that is older than the binlog. */
    void restore(long key, Row row) {
        rows.put(key, row);
    }

    void receive(Commit commit) {
        boolean lags = world.hasReplica && world.strikes(Fault.LAGGING_REPLICA, 0.5);
        double due = world.clock.millis() + (lags ? world.between(300, 3000) : world.between(0.1, 60));
        lastDue = Math.max(lastDue + 0.001, due);
        world.clock.after(lastDue - world.clock.millis(), () -> {
            world.trace(() -> "replica applies #" + applied);
            rows.putAll(commit.after());
            applied++;
        });
    }
}
