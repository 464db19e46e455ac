package io.bloomgate.benchmark;

import java.util.ArrayList;
import java.util.List;

/** How long a rejection takes in a steady flood, and how many blocking callers it keeps waiting. */
final class FenceLatency {
    private static final int TRICKLE = 50;
    private static final int UPDATES = 2_000;

    private FenceLatency() {}

    static void run(Bench bench) throws Exception {
        Testbed testbed = bench.testbed();
        Posts loader = testbed.table::load;
        Workload writers = Loops.open(UPDATES, testbed.table::updateAnyRow);
        try (Gated reader = new Gated(testbed)) {
            Posts gated = reader.cache("fence", loader)::get;
            Posts recipe = testbed.recipe().cache("fence", loader);
            Comparison comparison = new Comparison(bench, testbed);
            List<Series> all = new ArrayList<>();
            for (int rate : List.of(DatabaseShield.FLOOD, TRICKLE)) {
                all.add(comparison.add(
                        "Bloomgate, %,d a second".formatted(rate), Loops.open(rate, testbed.keys.absentFrom(gated))));
                all.add(comparison.add(
                        "the recipe, %,d a second".formatted(rate), Loops.open(rate, testbed.keys.absentFrom(recipe))));
            }
            all.add(comparison.add(
                    "Bloomgate, 5,000, beside 2,000 updates",
                    Loops.open(DatabaseShield.FLOOD, testbed.keys.absentFrom(gated))
                            .beside(writers)));
            all.add(comparison.add(
                    "the recipe, 5,000, beside 2,000 updates",
                    Loops.open(DatabaseShield.FLOOD, testbed.keys.absentFrom(recipe))
                            .beside(writers)));
            comparison.run("A rejection at a steady rate");
            bench.report.ratio(
                    "a rejection's median wait, 5,000 a second",
                    all.get(1).nanosAt(50).over(all.get(0).nanosAt(50)),
                    1 / 9.0,
                    "the recipe");
            bench.report.ratio(
                    "a rejection's median wait, 50 a second",
                    all.get(3).nanosAt(50).over(all.get(2).nanosAt(50)),
                    1 / 4.0,
                    "the recipe");

            Table table = new Table("", "Threads held, on average");
            for (Series series : all) {
                table.row(series.name(), series.each(round -> (double) round.tally().heldNanos / round.tally().nanos));
            }
            bench.report.table("The threads that those rejections hold", table);
        }
    }
}
