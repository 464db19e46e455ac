package io.bloomgate.benchmark;

import static com.google.common.base.Preconditions.checkState;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.awaitility.Awaitility;

/** Inserts a row and reads it at once, again and again. A wrong answer calls that row absent. */
final class FreshRows {
    private FreshRows() {}

    static void run(Bench bench) throws Exception {
        Testbed testbed = bench.testbed();
        Recipe recipe = testbed.recipe();
        AtomicLong rows = new AtomicLong(testbed.keys.rows());
        Table table = new Table("", "Rows inserted and read", "Called absent", "Errors");
        Duration length = bench.options.round().multipliedBy(bench.options.rounds());
        Tally ours;
        try (Gated reader = new Gated(testbed)) {
            ours = insertAndRead(testbed, rows, reader.cache("fresh", testbed.table::load)::get)
                    .run(length);
        }
        Tally theirs;
        // With batches of one, Debezium hands each row over at once. By default it would wait for up to half a second.
        try (StockDebezium feed = new StockDebezium(
                testbed.table,
                Map.of("max.batch.size", "1"),
                change -> recipe.filter.add(StockDebezium.idOf(change)))) {
            Workload workload = insertAndRead(testbed, rows, recipe.cache("fresh", testbed.table::load));
            workload.run(bench.options.round());
            awaitFed(recipe, rows);
            theirs = workload.run(length);
            awaitFed(recipe, rows);
            checkState(feed.rows() >= theirs.right + theirs.wrong, "Debezium lost rows.");
        }
        table.row("Bloomgate", ours.right + ours.wrong, ours.wrong, ours.errors);
        table.row("the recipe, fed by Debezium", theirs.right + theirs.wrong, theirs.wrong, theirs.errors);
        bench.report.table("New rows, read straight after the insert", table);
        bench.report.firstError("Bloomgate", ours);
        bench.report.firstError("the recipe", theirs);
        checkState(ours.wrong == 0 && ours.right > 0, "Bloomgate called an existing row absent, or only failed.");
    }

    /** The pause keeps the stream from falling behind, which would count against the recipe. */
    private static Workload insertAndRead(Testbed testbed, AtomicLong rows, Posts cache) {
        return Loops.closed(1, () -> {
            Thread.sleep(2);
            long id = Keys.id(rows.getAndIncrement());
            checkState(testbed.table.insert(id));
            return cache.finds(id);
        });
    }

    private static void awaitFed(Recipe recipe, AtomicLong rows) {
        Awaitility.await("the recipe's filter has the last row")
                .atMost(Duration.ofMinutes(1))
                .until(() -> recipe.filter.contains(Keys.id(rows.get() - 1)));
    }
}
