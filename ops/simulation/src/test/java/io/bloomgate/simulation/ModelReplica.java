package io.bloomgate.simulation;

import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.simulation.ModelDatabase.Value;
import java.util.HashMap;
import java.util.Map;

/** Applies the binlog in order, after a lag. It may show a commit before the primary does. */
final class ModelReplica {
    private final World world;
    private final Map<RowKey, Value> values = new HashMap<>();
    private BinlogPosition applied = ModelBinlog.START;
    private double lastDue;

    /** Whether the daemons can ask it. */
    boolean isReachable = true;

    ModelReplica(World world) {
        this.world = world;
    }

    Value value(RowKey key) {
        return values.get(key);
    }

    BinlogPosition applied() {
        return applied;
    }

    /** For rows that are older than the binlog. */
    void restore(Map<RowKey, Value> changed) {
        values.putAll(changed);
    }

    void stallFor(double millis) {
        lastDue = Math.max(lastDue, world.clock.millis() + millis);
    }

    void receive(Map<RowKey, Value> changed, BinlogPosition end) {
        boolean lags = world.hasReplica && world.strikes(Fault.LAGGING_REPLICA, 0.5);
        double due = world.clock.millis() + (lags ? world.between(300, 3000) : world.between(0.1, 60));
        lastDue = Math.max(lastDue + 0.001, due);
        world.clock.after(lastDue - world.clock.millis(), () -> {
            world.trace(() -> "replica applies up to " + end.offset());
            values.putAll(changed);
            applied = end;
        });
    }
}
