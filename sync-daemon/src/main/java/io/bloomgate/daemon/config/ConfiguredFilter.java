package io.bloomgate.daemon.config;

import com.google.common.base.Joiner;
import java.util.List;
import java.util.Map;

/** All of one filter's settings: what it follows, and its size and mode. */
public record ConfiguredFilter(FilterSpec spec, Settings.FilterSettings settings) {
    public String name() {
        return spec.filter();
    }

    /** Each setting by its name, in one spelling however the file has written it. */
    Map<String, String> values() {
        return Map.of(
                "table", spec.tables() + " without " + spec.excluded(),
                "column", Joiner.on(',').join(spec.columns()),
                "joins", spec.joins().toString(),
                "ignore-columns",
                        List.of(spec.ignoredColumns(), spec.ignoredElsewhere()).toString(),
                "gate", String.valueOf(spec.gate()),
                "false-positive-rate", String.valueOf(settings.falsePositiveRate()),
                "capacity", String.valueOf(settings.capacity()),
                "mode", settings.mode().text());
    }

    public boolean isSameAs(ConfiguredFilter other) {
        return values().equals(other.values());
    }
}
