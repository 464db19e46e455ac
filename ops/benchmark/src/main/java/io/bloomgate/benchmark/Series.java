package io.bloomgate.benchmark;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.function.ToDoubleFunction;
import org.HdrHistogram.Histogram;

/** One contender's rounds. */
record Series(String name, List<Round> rounds) {
    record Round(Tally tally, Usage usage) {}

    Spread each(ToDoubleFunction<Round> figure) {
        return new Spread(rounds.stream().map(figure::applyAsDouble).toList());
    }

    /** Answers a second. Where a peer may give stale ones, those count too. */
    Spread rate() {
        return each(round -> round.tally.perSecond((double) round.tally.answers()));
    }

    static Spread bestRate(List<Series> all) {
        return all.stream().map(Series::rate).reduce(Spread::orHigher).orElseThrow();
    }

    Spread perSecond(ToDoubleFunction<Usage> used) {
        return each(round -> round.tally.perSecond(used.applyAsDouble(round.usage)));
    }

    Spread percentOfCore(ToDoubleFunction<Usage> nanos) {
        return perSecond(nanos).times(100 / 1e9);
    }

    /** For each answer, over all rounds together. */
    double perOperation(ToDoubleFunction<Usage> used) {
        return rounds.stream().map(Round::usage).mapToDouble(used).sum() / total().answers();
    }

    Tally total() {
        Tally total = new Tally();
        rounds.forEach(round -> total.add(round.tally));
        return total;
    }

    /** The rounds of the workload that ran {@linkplain Workload#beside beside} this one. */
    Series background() {
        return new Series(
                name,
                rounds.stream()
                        .map(round -> new Round(requireNonNull(round.tally.background), round.usage))
                        .toList());
    }

    Spread nanosAt(double percentile) {
        return each(round -> (double) round.tally.latencyNanos.getValueAtPercentile(percentile));
    }

    /** Over all rounds together. */
    String millisAt(double percentile) {
        Histogram latency = total().latencyNanos;
        return latency.getTotalCount() == 0 ? "" : Figures.of(latency.getValueAtPercentile(percentile) / 1e6);
    }
}
