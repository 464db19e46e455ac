package io.bloomgate.benchmark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Prints results as they come, and keeps them for a Markdown file and a chart. */
final class Report {
    private static final String GOALS = "Goals";
    private static final String RATIOS = "Beside the peers";

    /** Those of the current scenario, by title. */
    private final Map<String, String> blocks = new HashMap<>();

    private final Path markdownFile;
    private final Path chartFile;
    private final StringBuilder markdown = new StringBuilder();
    private final Table goals = new Table("Scenario", "Work", "Goal", "Measured", "Met");
    private final Table ratios = new Table("Scenario", "Work", "Beside", "Times better");
    private String scenario = "";

    Report(Path directory, String name) {
        markdownFile = directory.resolve(name + ".md");
        chartFile = directory.resolve(name + ".svg");
    }

    void begin(Scenario next) {
        scenario = next.toString();
        blocks.clear();
        System.out.println("\n==== " + scenario);
    }

    void note(String text) {
        System.out.println("\n" + text);
        markdown.append(text).append("\n\n");
    }

    void table(String title, Table table) {
        block(title, table.toString());
    }

    /** Text that the manual may quote under this title. */
    void block(String title, String text) {
        blocks.put(title, text);
        note("### " + title + "\n\n" + text);
    }

    /**
     * Puts the current scenario's results into the manual, and returns their titles. The goals, the ratios and the
     * chart keep the other scenarios' rows, so that one scenario can be repeated alone.
     */
    Set<String> publish(Manual manual) throws IOException {
        Map<String, String> quoted = manual.quotations();
        Table allRatios = merged(ratios, quoted.getOrDefault(RATIOS, ""));
        blocks.put(RATIOS, allRatios.toString());
        blocks.put(GOALS, merged(goals, quoted.getOrDefault(GOALS, "")).toString());
        manual.quote(blocks);
        if (!allRatios.rows().isEmpty()) {
            manual.draw(new Chart(allRatios));
        }
        return Set.copyOf(blocks.keySet());
    }

    private Table merged(Table measured, String published) {
        Table merged = measured.emptied();
        for (Scenario each : Scenario.values()) {
            String name = each.toString();
            (name.equals(scenario) ? measured.rows() : Table.rowsOf(published))
                    .stream().filter(row -> row.get(0).equals(name)).forEach(row -> merged.row(row.toArray()));
        }
        return merged;
    }

    /** Throughput, latency, and what one operation costs each process. */
    void costs(String title, List<Series> all) {
        Table table = new Table(
                "",
                "A second",
                "p50 ms",
                "p99 ms",
                "p99.9 ms",
                "CPU µs: client",
                "Redis",
                "database",
                "daemon",
                "Commands",
                "Statements",
                "Wrong",
                "Errors");
        for (Series series : all) {
            table.row(
                    series.name(),
                    series.rate(),
                    series.millisAt(50),
                    series.millisAt(99),
                    series.millisAt(99.9),
                    series.perOperation(Usage::client) / 1e3,
                    series.perOperation(Usage::redis) / 1e3,
                    series.perOperation(Usage::database) / 1e3,
                    series.perOperation(Usage::daemon) / 1e3,
                    series.perOperation(Usage::commands),
                    series.perOperation(Usage::statements),
                    series.total().wrong,
                    series.total().errors);
        }
        table(title, table);
        all.forEach(series -> firstError(series.name(), series.total()));
    }

    void firstError(String name, Tally tally) {
        if (tally.firstError != null) {
            note("The first error of " + name + ": " + tally.firstError);
        }
    }

    /** How many times better Bloomgate does than a peer, where no goal is set. */
    void ratio(String work, Spread measured, String peer) {
        if (!Double.isNaN(measured.median())) {
            ratios.row(scenario, work, peer, measured);
        }
    }

    /** The same, with the least that it should be. Nothing is judged if a contender was left out. */
    void ratio(String work, Spread measured, double goal, String peer) {
        ratio(work, measured, peer);
        if (!Double.isNaN(measured.median())) {
            limit(work, Figures.of(goal) + " × " + peer, measured.toString(), measured.median() >= goal);
        }
    }

    /** A goal that is not a ratio to a peer. */
    void limit(String work, String goal, String measured, boolean met) {
        goals.row(scenario, work, goal, measured, met ? "yes" : "NO");
        System.out.printf("%s %s: %s; the goal is %s%n", met ? "MET    " : "NOT MET", work, measured, goal);
    }

    void finish() throws IOException {
        table(RATIOS, ratios);
        table(GOALS, goals);
        Files.writeString(markdownFile, markdown);
        System.out.println("\nWritten to " + markdownFile);
        if (!ratios.rows().isEmpty()) {
            Files.writeString(chartFile, new Chart(ratios).svg());
            System.out.println("and " + chartFile);
        }
    }
}
