package io.bloomgate.benchmark;

import com.google.common.primitives.Doubles;
import com.google.errorprone.annotations.FormatMethod;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.stream.DoubleStream;

/** The ratios on a logarithmic axis. It has no background, and its colours suit light and dark ones. */
final class Chart {
    private static final String INK = "#768390";
    private static final String AHEAD = "#2f81f7";
    private static final String BEHIND = "#d9730d";
    private static final int WIDTH = 820;
    private static final int LEFT = 340;
    private static final int RIGHT = 740;
    private static final int TOP = 44;
    private static final int ROW = 40;

    private record Ratio(String work, String peer, double median) {
        /** From a row of the report's table of ratios. */
        Ratio(List<String> cells) {
            this(
                    cells.get(1).replace("`", ""),
                    cells.get(2).replace("`", ""),
                    Double.parseDouble(cells.get(3).replaceAll(",| .*", "")));
        }
    }

    private final List<Ratio> ratios;
    private final int firstDecade;
    private final int lastDecade;
    private final StringBuilder svg = new StringBuilder();

    Chart(Table table) {
        ratios = table.rows().stream().map(Ratio::new).toList();
        DoubleSummaryStatistics range = ratios.stream()
                .flatMapToDouble(ratio -> DoubleStream.of(1, ratio.median()))
                .map(Math::log10)
                .filter(Double::isFinite)
                .summaryStatistics();
        firstDecade = (int) Math.floor(range.getMin() - 0.01);
        lastDecade = (int) Math.ceil(range.getMax() + 0.01);
    }

    String svg() {
        int bottom = TOP + ROW * ratios.size();
        add("<svg xmlns='http://www.w3.org/2000/svg' width='%d' viewBox='0 0 %1$d %d' role='img'", WIDTH, bottom + 30);
        add("  font-family='system-ui, sans-serif' font-size='14' fill='%s' stroke-width='0'>", INK);
        add("<title>How many times better Bloomgate does than a peer</title>");
        legend(LEFT, AHEAD, "better than the peer");
        legend(LEFT + 190, BEHIND, "worse");
        for (int decade = firstDecade; decade <= lastDecade; decade++) {
            double value = Math.pow(10, decade);
            add("<rect x='%.1f' y='%d' width='1' height='%d' opacity='0.3'/>", x(value), TOP, bottom - TOP);
            add(
                    "<text x='%.1f' y='%d' text-anchor='middle' font-size='12'>%s×</text>",
                    x(value), bottom + 18, Figures.of(value));
        }
        for (int row = 0; row < ratios.size(); row++) {
            bar(ratios.get(row), TOP + ROW * row + ROW / 2);
        }
        add("</svg>");
        return svg.toString();
    }

    private void legend(int x, String colour, String label) {
        add("<rect x='%d' y='12' width='14' height='14' fill='%s'/>", x, colour);
        add("<text x='%d' y='24'>%s</text>", x + 20, label);
    }

    /** From one, where Bloomgate and the peer are level. */
    private void bar(Ratio ratio, int y) {
        double measured = ratio.median();
        String colour = measured >= 1 ? AHEAD : BEHIND;
        add("<text x='%d' y='%d' text-anchor='end' font-weight='600'>%s</text>", LEFT - 12, y - 2, ratio.work());
        add("<text x='%d' y='%d' text-anchor='end' font-size='12'>beside %s</text>", LEFT - 12, y + 13, ratio.peer());
        add(
                "<rect x='%.1f' y='%d' width='%.1f' height='14' fill='%s'/>",
                Math.min(x(1), x(measured)), y - 7, Math.abs(x(measured) - x(1)), colour);
        add(
                "<text x='%.1f' y='%d' font-weight='600' fill='%s'>%s×</text>",
                Math.max(x(measured), x(1)) + 8, y + 5, colour, Figures.of(measured));
    }

    private double x(double value) {
        double share = (Math.log10(value) - firstDecade) / (lastDecade - firstDecade);
        return LEFT + (RIGHT - LEFT) * Doubles.constrainToRange(share, 0, 1);
    }

    @FormatMethod
    private void add(String format, Object... arguments) {
        svg.append(String.format(Locale.ROOT, format, arguments)).append('\n');
    }
}
