package io.bloomgate.daemon.config;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.CaseFormat;
import io.smallrye.config.WithDefault;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class SettingsPageTest {
    private static final Pattern ROW = Pattern.compile("(?m)^\\| `(bloomgate\\.[^`]+)` \\| (?:`([^`]*)` )?\\|");

    @Test
    void theManualListsEverySettingWithItsDefault() throws IOException {
        Map<String, String> declared = new HashMap<>();
        declare(Settings.class, "bloomgate.", declared);
        declare(Settings.FilterSettings.class, "bloomgate.filters.NAME.", declared);
        declared.remove("bloomgate.filters");

        Map<String, String> listed = ROW.matcher(Files.readString(Path.of("../src-docs/operate/settings.md")))
                .results()
                .collect(Collectors.toMap(row -> row.group(1), row -> row.group(2) == null ? "" : row.group(2)));

        assertThat(listed).isEqualTo(declared);
    }

    private static void declare(Class<?> mapping, String prefix, Map<String, String> defaults) {
        for (Method setting : mapping.getMethods()) {
            WithDefault fallback = setting.getAnnotation(WithDefault.class);
            defaults.put(
                    prefix + CaseFormat.LOWER_CAMEL.to(CaseFormat.LOWER_HYPHEN, setting.getName()),
                    fallback == null ? "" : fallback.value());
        }
    }
}
