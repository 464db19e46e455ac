package io.bloomgate.benchmark;

import java.math.BigDecimal;
import java.math.MathContext;
import java.text.DecimalFormat;
import java.text.DecimalFormatSymbols;
import java.util.Locale;

/** Numbers as the report writes them. */
final class Figures {
    private Figures() {}

    /** Three significant digits, with no exponent. */
    static String of(double value) {
        if (!Double.isFinite(value)) {
            return "n/a";
        }
        BigDecimal rounded = BigDecimal.valueOf(value).round(new MathContext(3));
        return new DecimalFormat("#,##0.####", DecimalFormatSymbols.getInstance(Locale.ROOT)).format(rounded);
    }

    static String mebibytes(double bytes) {
        return of(bytes / (1 << 20));
    }
}
