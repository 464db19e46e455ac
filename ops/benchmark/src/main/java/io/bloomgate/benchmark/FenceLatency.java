package io.bloomgate.benchmark;

import com.google.common.collect.ImmutableMap;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** How long a rejection takes in a steady flood, and how many blocking callers it keeps waiting. */
final class FenceLatency {
    private static final int UPDATES = 2_000;

    private FenceLatency() {}

    static void run(Bench bench) throws Exception {
        Rig rig = bench.rig();
        Posts loader = rig.table::load;
        Workload writers = Loops.open(UPDATES, rig.table::updateAnyRow);
        try (Gated reader = new Gated(rig)) {
            Map<String, Posts> caches = ImmutableMap.of(
                    "Bloomgate", reader.cache("fence", loader)::get,
                    "Bloomgate, tolerateLag", reader.cache("fence-lag", loader, Gated.LAG)::get,
                    "the recipe", rig.recipe().cache("fence", loader));
            Comparison comparison = new Comparison(bench, rig);
            List<Series> all = new ArrayList<>();
            for (Map.Entry<String, Posts> cache : caches.entrySet()) {
                Workload flood = Loops.open(DatabaseShield.FLOOD, rig.keys.absentFrom(cache.getValue()));
                all.add(comparison.add(cache.getKey() + ", quiet", flood));
                all.add(comparison.add(cache.getKey() + ", busy", flood.beside(writers)));
            }
            comparison.run("A rejection, at 5,000 a second, on a quiet database and beside 2,000 updates a second");

            Table table = new Table("", "Threads held, on average");
            for (Series series : all) {
                table.row(series.name(), series.each(round -> (double) round.tally().heldNanos / round.tally().nanos));
            }
            bench.report.table("The threads that those rejections hold", table);
        }
    }
}
