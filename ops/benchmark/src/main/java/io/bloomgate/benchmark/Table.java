package io.bloomgate.benchmark;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Rows of text, padded so that the same Markdown reads well in a terminal. */
final class Table {
    private final List<List<String>> rows = new ArrayList<>();

    Table(String... headings) {
        rows.add(List.of(headings));
    }

    /** The rows of a table as {@link #toString} wrote it. */
    static List<List<String>> rowsOf(String markdown) {
        return markdown.lines()
                .skip(2)
                .map(line -> Splitter.on(" | ")
                        .trimResults()
                        .splitToList(CharMatcher.is('|').trimFrom(line)))
                .toList();
    }

    /** Without the headings. */
    List<List<String>> rows() {
        return rows.subList(1, rows.size());
    }

    Table emptied() {
        return new Table(rows.get(0).toArray(String[]::new));
    }

    void row(Object... cells) {
        checkArgument(cells.length == rows.get(0).size(), "A row must have a cell for each heading.");
        rows.add(Stream.of(cells)
                .map(cell -> cell instanceof Double figure ? Figures.of(figure) : cell.toString())
                .toList());
    }

    @Override
    public String toString() {
        List<String> lines =
                new ArrayList<>(rows.stream().map(row -> line(row, ' ')).toList());
        lines.add(1, line(Collections.nCopies(rows.get(0).size(), "-"), '-'));
        return String.join("\n", lines);
    }

    private String line(List<String> cells, char padding) {
        return IntStream.range(0, cells.size())
                .mapToObj(column -> Strings.padEnd(cells.get(column), width(column), padding))
                .collect(Collectors.joining(" | ", "| ", " |"));
    }

    private int width(int column) {
        return rows.stream().mapToInt(row -> row.get(column).length()).reduce(1, Math::max);
    }
}
