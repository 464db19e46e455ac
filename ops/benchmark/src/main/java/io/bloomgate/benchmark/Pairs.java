package io.bloomgate.benchmark;

import java.util.ArrayList;
import java.util.List;

/** Many short comparisons of two contenders each, gathered into one table. */
final class Pairs {
    private static final int MOST_ROUNDS = 3;

    /** One call reads this many keys, and both contenders make it on this many threads. */
    record Load(int keys, int threads) {
        static final Load IN_PROCESS = new Load(1, 1);
        static final Load REMOTE = new Load(1, 64);
    }

    record Side(String name, Testbed testbed, Call call) {}

    private final Bench bench;
    private final List<Series> all = new ArrayList<>();
    private final Table table =
            new Table("Work", "Keys a second", "CPU µs a key", "Beside", "Its keys a second", "Its CPU", "Times");

    Pairs(Bench bench) {
        this.bench = bench;
    }

    /** The first side's name is that of the work. */
    void compare(Load load, Side ours, Side theirs) throws Exception {
        if (!bench.options.includes(ours.name)) {
            return;
        }
        Comparison comparison = new Comparison(bench, ours.testbed);
        Series first = comparison.addOn(ours.testbed, ours.name, briefly(load, ours));
        Series second = comparison.addOn(theirs.testbed, ours.name + ": " + theirs.name, briefly(load, theirs));
        all.addAll(comparison.measure(Math.min(MOST_ROUNDS, bench.options.rounds())));
        table.row(
                ours.name,
                first.rate().median() * load.keys,
                first.perOperation(Usage::processors) / 1e3 / load.keys,
                theirs.name,
                second.rate().median() * load.keys,
                second.perOperation(Usage::processors) / 1e3 / load.keys,
                first.rate().over(second.rate()).median());
    }

    private static Workload briefly(Load load, Side side) {
        return length -> Loops.closed(load.threads, side.call).run(length.dividedBy(2));
    }

    void report(String title) {
        bench.report.table(title, table);
        bench.report.costs(title + ", for each call", all);
        Comparison.requireAnswers(all);
    }
}
