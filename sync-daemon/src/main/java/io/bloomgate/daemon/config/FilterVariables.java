package io.bloomgate.daemon.config;

import com.google.common.base.CaseFormat;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Reads {@code BLOOMGATE_FILTERS_NAME_SETTING}. Quarkus alone cannot tell where a name with a hyphen ends, and drops
 * such a filter in silence, as it does a misspelt setting.
 */
final class FilterVariables {
    private static final String PREFIX = "BLOOMGATE_FILTERS_";
    private static final Set<String> SETTINGS = Arrays.stream(Settings.FilterSettings.class.getMethods())
            .map(Method::getName)
            .map(name -> CaseFormat.LOWER_CAMEL.to(CaseFormat.UPPER_UNDERSCORE, name))
            .collect(Collectors.toSet());

    private FilterVariables() {}

    /** The file's keys, with the variables laid over them. An underscore in a new filter's name becomes a hyphen. */
    static Map<String, String> over(Map<String, String> file, Map<String, String> environment) {
        Map<String, String> keys = new HashMap<>(file);
        environment.forEach((variable, value) -> {
            if (variable.startsWith(PREFIX)) {
                String key = key(variable, file.keySet());
                // The file's key[0] or %prod.key would win over the plain key, so they are removed.
                keys.keySet()
                        .removeIf(other -> FileParser.settingOf(other)
                                .replaceFirst("^%[^.]+\\.", "")
                                .equals(FileParser.settingOf(key)));
                keys.put(key, value);
            }
        });
        return keys;
    }

    private static String key(String variable, Set<String> fileKeys) {
        String rest = variable.substring(PREFIX.length());
        String setting = SETTINGS.stream()
                .filter(each -> rest.endsWith("_" + each))
                .findFirst()
                .orElseThrow(() -> new Refusal("The variable " + variable + " is not a setting. Check its spelling."));
        String name = rest.substring(0, rest.length() - setting.length() - 1);
        String filter = fileKeys.stream()
                .filter(key -> key.matches("bloomgate\\.filters\\.[^.]+\\..*"))
                .map(key -> key.split("\\.", 4)[2])
                .filter(inFile -> inFile.replace("\"", "").replace('-', '_').equalsIgnoreCase(name))
                .findFirst()
                .orElse(hyphenated(name));
        return "bloomgate.filters." + filter + "." + hyphenated(setting);
    }

    private static String hyphenated(String variable) {
        return CaseFormat.UPPER_UNDERSCORE.to(CaseFormat.LOWER_HYPHEN, variable);
    }
}
