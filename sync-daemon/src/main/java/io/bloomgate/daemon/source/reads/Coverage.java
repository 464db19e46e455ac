package io.bloomgate.daemon.source.reads;

import com.google.common.graph.GraphBuilder;
import com.google.common.graph.Graphs;
import com.google.common.graph.MutableGraph;
import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.config.JoinSpec;
import io.bloomgate.daemon.source.reads.Occurrence.Column;
import io.bloomgate.daemon.source.reads.Occurrence.Equality;
import io.bloomgate.daemon.source.reads.Occurrence.Parameter;
import io.bloomgate.daemon.source.reads.Occurrence.Term;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a filter evicts by key for each row that matters at one occurrence.
 *
 * <p>Such a row satisfies the occurrence's restrictions. An equality is never true of a null, so each other occurrence
 * that these name has a row too, which satisfies its own restrictions, and so on. The occurrence is covered if those
 * rows form a path of the filter's joins, from a row whose key equals parameters.
 */
final class Coverage {
    /**
     * The filter leads from the key in these parameters to the row of an occurrence.
     *
     * @param path null for a row of the filter's own table
     */
    record Reach(Occurrence occurrence, @Nullable JoinSpec path, List<Integer> keyParameters) {}

    final Occurrence subject;
    private final boolean foldsNames;
    private final List<Occurrence> withRows = new ArrayList<>();
    private final Map<Term, Set<Term>> equalTerms = new HashMap<>();

    Coverage(Occurrence subject, boolean foldsNames) {
        this.subject = subject;
        this.foldsNames = foldsNames;
        MutableGraph<Term> equal =
                GraphBuilder.undirected().allowsSelfLoops(true).build();
        withRows.add(subject);
        for (int next = 0; next < withRows.size(); next++) {
            for (Equality equality : withRows.get(next).restrictions) {
                equal.putEdge(equality.left(), equality.right());
                for (Term term : List.of(equality.left(), equality.right())) {
                    if (term instanceof Column column && !withRows.contains(column.of())) {
                        withRows.add(column.of());
                    }
                }
            }
        }
        for (Term term : equal.nodes()) {
            if (!equalTerms.containsKey(term)) {
                Set<Term> alike = Graphs.reachableNodes(equal, term);
                alike.forEach(each -> equalTerms.put(each, alike));
            }
        }
    }

    /** The parameters that must be the key for the filter to cover the occurrence. */
    Optional<List<Integer>> keyParameters(FilterSpec filter) {
        return reaches(filter).stream()
                .filter(reach -> reach.occurrence() == subject)
                .map(Reach::keyParameters)
                .findFirst();
    }

    /** Those of the filter's own table come first, and each other after the one that it extends. */
    List<Reach> reaches(FilterSpec filter) {
        List<Reach> reaches = new ArrayList<>();
        for (Occurrence each : withRows) {
            if (filter.covers(each.table, foldsNames)) {
                parameters(each, filter.columns()).ifPresent(key -> reaches.add(new Reach(each, null, key)));
            }
        }
        for (JoinSpec path : filter.joins()) {
            List<Reach> starts = reaches.stream()
                    .filter(reach -> Objects.equals(reach.path(), path.onward()))
                    .filter(reach -> path.to().matches(reach.occurrence().table, foldsNames))
                    .toList();
            for (Occurrence each : withRows) {
                if (path.table().matches(each.table, foldsNames)
                        && path.columns().stream().allMatch(each::has)) {
                    heldKey(each, path, filter)
                            .or(() -> starts.stream()
                                    .filter(start -> isJoined(each, path, start.occurrence()))
                                    .map(Reach::keyParameters)
                                    .findFirst())
                            .ifPresent(key -> reaches.add(new Reach(each, path, key)));
                }
            }
        }
        return reaches;
    }

    /** A row that holds the key evicts it with no look-up. With no key, any row evicts every entry. */
    private Optional<List<Integer>> heldKey(Occurrence joined, JoinSpec path, FilterSpec filter) {
        List<String> holding = filter.columns().stream()
                .flatMap(key -> IntStream.range(0, path.columns().size())
                        .filter(nth -> path.toColumns().get(nth).equalsIgnoreCase(key))
                        .limit(1)
                        .mapToObj(path.columns()::get))
                .toList();
        return filter.columns().isEmpty()
                        || (leadsToKey(path, filter)
                                && holding.size() == path.columns().size())
                ? parameters(joined, holding)
                : Optional.empty();
    }

    /** Whether the joined rows hold the whole key. */
    static boolean leadsToKey(JoinSpec path, FilterSpec filter) {
        return path.onward() == null
                && filter.columns().stream()
                        .allMatch(key -> path.toColumns().stream().anyMatch(key::equalsIgnoreCase));
    }

    private boolean isJoined(Occurrence joined, JoinSpec path, Occurrence to) {
        return IntStream.range(0, path.columns().size())
                .allMatch(nth -> areEqual(
                        joined.column(path.columns().get(nth)),
                        to.column(path.toColumns().get(nth))));
    }

    boolean areEqual(Column one, Column other) {
        return equalTerms.getOrDefault(one, Set.of()).contains(other);
    }

    /** The first parameter that the column equals. */
    Optional<Integer> parameter(Column column) {
        return equalTerms.getOrDefault(column, Set.of()).stream()
                .filter(Parameter.class::isInstance)
                .map(term -> ((Parameter) term).number())
                .min(Integer::compare);
    }

    private Optional<List<Integer>> parameters(Occurrence occurrence, List<String> columns) {
        List<Integer> numbers = columns.stream()
                .flatMap(column -> parameter(occurrence.column(column)).stream())
                .toList();
        return numbers.size() == columns.size() ? Optional.of(numbers) : Optional.empty();
    }
}
