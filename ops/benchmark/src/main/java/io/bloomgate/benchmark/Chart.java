package io.bloomgate.benchmark;

import com.google.common.primitives.Doubles;
import com.google.errorprone.annotations.FormatMethod;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.stream.DoubleStream;

/** The ratios and their goals on a logarithmic axis. It has no background, and its colours suit light and dark ones. */
final class Chart {
    private static final String INK = "#768390";
    private static final String MET = "#2f81f7";
    private static final String MISSED = "#d9730d";
    private static final int WIDTH = 820;
    private static final int LEFT = 300;
    private static final int RIGHT = 740;
    private static final int TOP = 44;
    private static final int ROW = 40;

    private final List<Ratio> ratios;
    private final int firstDecade;
    private final int lastDecade;
    private final StringBuilder svg = new StringBuilder();

    Chart(List<Ratio> ratios) {
        this.ratios = ratios;
        DoubleSummaryStatistics range = ratios.stream()
                .flatMapToDouble(ratio ->
                        DoubleStream.of(1, ratio.goal(), ratio.measured().median()))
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
        add("<title>Bloomgate's measured ratios to its peers, and their goals</title>");
        legend(LEFT, MET, 14, "goal met");
        legend(LEFT + 120, MISSED, 14, "goal missed");
        legend(LEFT + 260, INK, 3, "goal");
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

    private void legend(int x, String colour, int width, String label) {
        add("<rect x='%d' y='12' width='%d' height='14' fill='%s'/>", x, width, colour);
        add("<text x='%d' y='24'>%s</text>", x + width + 6, label);
    }

    private void bar(Ratio ratio, int y) {
        double measured = ratio.measured().median();
        String colour = ratio.isMet() ? MET : MISSED;
        add("<text x='%d' y='%d' text-anchor='end' font-weight='600'>%s</text>", LEFT - 12, y - 2, ratio.work());
        add(
                "<text x='%d' y='%d' text-anchor='end' font-size='12'>goal: %s × %s</text>",
                LEFT - 12, y + 13, Figures.of(ratio.goal()), ratio.peer());
        add("<rect x='%d' y='%d' width='%.1f' height='14' fill='%s'/>", LEFT, y - 7, x(measured) - LEFT, colour);
        add("<rect x='%.1f' y='%d' width='3' height='28'/>", x(ratio.goal()) - 1, y - 14);
        add(
                "<text x='%.1f' y='%d' font-weight='600' fill='%s'>%s×</text>",
                Math.max(x(measured), x(ratio.goal())) + 8, y + 5, colour, Figures.of(measured));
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
