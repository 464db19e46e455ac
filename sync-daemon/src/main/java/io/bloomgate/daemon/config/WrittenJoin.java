package io.bloomgate.daemon.config;

import com.google.common.base.Splitter;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One entry of a filter's {@code joins}: rows of two tables belong together where these columns are equal.
 *
 * @param isOneWay whether it was written with an arrow, and so leads only from the left table to the right
 */
record WrittenJoin(
        TablePattern left, List<String> leftColumns, TablePattern right, List<String> rightColumns, boolean isOneWay) {
    private static final Splitter CONDITIONS = Splitter.onPattern("(?i)\\s+and\\s+");
    private static final String ARROW = "->";
    private static final Splitter SIDES = Splitter.onPattern("=|" + ARROW);

    /** {@code key} is the setting to name in a refusal. */
    static WrittenJoin parse(String key, String text, DatabaseUrl url) {
        Supplier<Refusal> malformed = () -> new Refusal(key + ": '" + text + "' is not a join. Write it like this:"
                + " comments.post_id=posts.id. For several columns of two tables, put 'and' between such conditions,"
                + " and keep each table on its side.");
        List<ColumnRef> left = new ArrayList<>();
        List<ColumnRef> right = new ArrayList<>();
        for (String condition : CONDITIONS.split(text)) {
            List<String> sides = SIDES.splitToList(condition);
            if (sides.size() != 2) {
                throw malformed.get();
            }
            left.add(ColumnRef.parse(key, sides.get(0), url).orElseThrow(malformed));
            right.add(ColumnRef.parse(key, sides.get(1), url).orElseThrow(malformed));
        }
        if (Stream.of(left, right)
                .anyMatch(side -> side.stream().map(ColumnRef::table).distinct().count() > 1)) {
            throw malformed.get();
        }
        return new WrittenJoin(
                left.get(0).table(),
                left.stream().map(ColumnRef::column).toList(),
                right.get(0).table(),
                right.stream().map(ColumnRef::column).toList(),
                text.contains(ARROW));
    }

    /** The steps by which this join extends a path that ends at {@code table}. A self-join gives two. */
    List<JoinSpec> stepsFrom(TablePattern table, @Nullable JoinSpec path) {
        List<JoinSpec> steps = new ArrayList<>();
        if (left.equals(table)) {
            steps.add(new JoinSpec(right, rightColumns, left, leftColumns, path));
        }
        if (right.equals(table) && !isOneWay) {
            steps.add(new JoinSpec(left, leftColumns, right, rightColumns, path));
        }
        return steps;
    }

    /** Whether this join may lead back to a table that the path has already been through. */
    boolean mayReturn() {
        return isOneWay || left.equals(right);
    }
}
