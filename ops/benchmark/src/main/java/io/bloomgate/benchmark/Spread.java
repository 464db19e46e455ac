package io.bloomgate.benchmark;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.math.Quantiles;
import java.util.Collections;
import java.util.List;
import java.util.function.DoubleBinaryOperator;
import java.util.stream.IntStream;

/** One figure of each round. It has none if its contender was left out. */
record Spread(List<Double> values) {
    double median() {
        return values.isEmpty() ? Double.NaN : Quantiles.median().compute(values);
    }

    double least() {
        return Collections.min(values);
    }

    double most() {
        return Collections.max(values);
    }

    Spread orHigher(Spread other) {
        return median() >= other.median() ? this : other;
    }

    Spread times(double factor) {
        return new Spread(values.stream().map(value -> value * factor).toList());
    }

    /** Round by round, so that what slows the machine for a while cancels out. */
    Spread over(Spread other) {
        return paired(other, (ours, theirs) -> ours / theirs);
    }

    /** Round by round, like {@link #over}. */
    Spread minus(Spread other) {
        return paired(other, (ours, theirs) -> ours - theirs);
    }

    private Spread paired(Spread other, DoubleBinaryOperator operator) {
        if (values.isEmpty() || other.values.isEmpty()) {
            return new Spread(List.of());
        }
        checkArgument(values.size() == other.values.size(), "The rounds do not pair up.");
        return new Spread(IntStream.range(0, values.size())
                .mapToObj(round -> operator.applyAsDouble(values.get(round), other.values.get(round)))
                .toList());
    }

    @Override
    public String toString() {
        return values.isEmpty()
                ? "n/a"
                : "%s (%s to %s)".formatted(Figures.of(median()), Figures.of(least()), Figures.of(most()));
    }
}
