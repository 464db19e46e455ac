package io.bloomgate.simulation;

import io.bloomgate.daemon.source.dispatch.ChangeSink;
import io.bloomgate.daemon.source.dispatch.FilterStep;
import java.util.ArrayDeque;
import java.util.Deque;

/** Applies a dispatcher's changes in order, as late as the dice say. It may pause between any two. */
final class ModelSink implements ChangeSink {
    private final World world;
    private final Node node;
    private final Mutation mutation;
    private final Deque<FilterStep> waiting = new ArrayDeque<>();
    private boolean isDue;

    ModelSink(World world, Node node, Mutation mutation) {
        this.world = world;
        this.node = node;
        this.mutation = mutation;
    }

    static void run(FilterStep step) {
        try {
            step.run();
        } catch (InterruptedException e) {
            throw new IllegalStateException("Nothing blocks in a simulation.", e);
        }
    }

    @Override
    public void add(FilterStep change, int keyBytes) {
        waiting.add(change);
        applySoon();
    }

    @Override
    public void flush() {
        if (mutation == Mutation.NO_QUEUEING_OF_THE_POSITION) {
            // The dispatcher adds the position's move just before it flushes.
            run(waiting.removeLast());
        }
    }

    @Override
    public void hurry() {}

    private void applySoon() {
        if (isDue || waiting.isEmpty()) {
            return;
        }
        isDue = true;
        boolean stalls = world.strikes(Fault.STALLED_SINK, 0.15);
        node.after(stalls ? world.between(30, 600) : world.between(0.05, 10), () -> {
            do {
                run(waiting.remove());
            } while (!waiting.isEmpty() && world.chance(0.9));
            isDue = false;
            applySoon();
        });
    }
}
