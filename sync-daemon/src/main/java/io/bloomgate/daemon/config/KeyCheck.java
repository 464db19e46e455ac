package io.bloomgate.daemon.config;

import io.bloomgate.format.Mode;
import io.smallrye.config.ConfigMappingInterface.Property;
import io.smallrye.config.ConfigMappings;
import io.smallrye.config.ConfigMappings.ConfigClass;
import io.smallrye.config.ConfigValue;
import io.smallrye.config.PropertyName;
import io.smallrye.config.SmallRyeConfig;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Checks each key alone: its characters, its name and its value's type. No message shows a value, which may be secret.
 */
final class KeyCheck {
    /** The keys of {@link Settings}, with {@code *} for a filter's name or an index. */
    private static final Map<String, Property> DECLARED =
            ConfigMappings.getProperties(ConfigClass.configClass(Settings.class));

    private static final String HTTP_PORT = "quarkus.http.port";

    /** Quarkus's keys that are checked also when they come from the environment. */
    private static final List<String> OF_QUARKUS = List.of(
            "quarkus.datasource.jdbc.url",
            "quarkus.datasource.password",
            "quarkus.redis.hosts",
            "quarkus.redis.password",
            HTTP_PORT);

    private static final Map<Class<?>, String> EXPECTED = Map.of(
            Integer.class, "a whole number, below two billion",
            Long.class, "a whole number",
            Double.class, "a number, like 0.0001",
            Boolean.class, "true or false",
            Duration.class, "a duration, like 10s",
            Mode.class, "off, shadow or enforce");

    /** Keys that only hold other keys. */
    private static final Pattern SECTION = Pattern.compile(
            "quarkus(\\.(datasource(\\.jdbc)?|redis(\\.tls)?|http|log))?|bloomgate(\\.filters(\\.[^.]+)?)?");

    private static final Pattern KEY_AND_SEPARATOR = Pattern.compile("([a-z][a-z.-]*)\\s*[:=\\uFF1A]");

    /** SmallRye puts a YAML key with a dot in quotes. That suits a logger's name, but in these places sets nothing. */
    private static final Pattern DOTTED_NAME = Pattern.compile("\"(quarkus|bloomgate)\\..*"
            + "|quarkus(\\.(datasource(\\.jdbc)?|redis(\\.tls)?|http|log))?\\.\"[^\"]*\\..*");

    private KeyCheck() {}

    /** These problems come first and alone, since what further checks would find follows from them. */
    static void refuseUnreadable(Map<String, String> file, SmallRyeConfig config) {
        Refusal.ifAny(
                file.entrySet().stream().flatMap(line -> strayCharacters(line.getKey(), line.getValue()).stream()));
        Refusal.ifAny(Stream.of(
                        activeKeys(file),
                        DECLARED.keySet().stream().filter(key -> !key.contains("*")),
                        OF_QUARKUS.stream())
                .flatMap(keys -> keys)
                .flatMap(key -> badValue(key, config).stream()));
    }

    /** A key of neither Quarkus nor Bloomgate is allowed only as a variable that some value refers to. */
    static List<String> unknownKeys(Map<String, String> file) {
        return activeKeys(file)
                .filter(key -> key.startsWith("bloomgate.")
                        ? declared(key).isEmpty()
                        : !key.matches("(%[^.]+\\.)?(quarkus|bloomgate)\\..*")
                                && file.values().stream().noneMatch(value -> value.contains("${" + key)))
                .map(KeyCheck::whyUnknown)
                .toList();
    }

    private static String whyUnknown(String key) {
        if (key.startsWith("bloomgate.caches.") || key.startsWith("spring.")) {
            return key + " belongs in the application's configuration, not in the daemon's.";
        }
        if (key.startsWith("bloomgate.")) {
            return key + " is not a setting. Check its spelling.";
        }
        // A line with no dot may be the rest of a password.
        return (key.contains(".") ? key : "A line with no dotted key")
                + " is not a setting. Check its spelling; keys start with bloomgate. or quarkus. To continue a line of a"
                + " properties file, end it with a backslash (\\), with no space after that.";
    }

    static Stream<String> activeKeys(Map<String, String> file) {
        return file.keySet().stream().map(key -> key.replaceFirst("^%prod\\.", ""));
    }

    private static Optional<Property> declared(String key) {
        return DECLARED.keySet().stream()
                .filter(name -> PropertyName.equals(name, key))
                .findAny()
                .map(DECLARED::get);
    }

    private static Optional<String> badValue(String key, SmallRyeConfig config) {
        String unresolved = key + " refers to a ${variable} that is not set. Write $ as $$ if it is part of the value.";
        ConfigValue value;
        try {
            value = config.getConfigValue(key);
        } catch (IllegalArgumentException | NoSuchElementException circularOrUnknownHandler) {
            return Optional.of(unresolved);
        }
        if (value.hasProblems()) {
            return Optional.of(unresolved);
        }
        Optional<Property> setting = declared(key);
        if ("".equals(value.getValue())
                && setting.filter(Property::hasDefaultValue).isPresent()) {
            return Optional.of(key + " is empty. Give it a value, or leave it out.");
        }
        Class<?> type = key.equals(HTTP_PORT)
                ? Integer.class
                : setting.<Class<?>>map(KeyCheck::typeOf).orElse(String.class);
        try {
            config.getOptionalValue(key, type);
            return Optional.empty();
        } catch (IllegalArgumentException e) {
            return Optional.of(key + " must be " + EXPECTED.get(type) + ".");
        }
    }

    private static Class<?> typeOf(Property setting) {
        return setting.isPrimitive()
                ? setting.asPrimitive().getBoxType()
                : setting.asLeaf().getValueRawType();
    }

    private static Optional<String> strayCharacters(String key, String value) {
        // With no colon and space after its key, YAML takes a whole line for the value of the section above.
        Matcher swallowed = KEY_AND_SEPARATOR.matcher(value);
        if (SECTION.matcher(key).matches() && swallowed.lookingAt()) {
            return Optional.of(key + "." + swallowed.group(1) + " must be followed by a plain colon and a space.");
        }
        Matcher unseen = InvisibleCharacters.ANY.matcher(key);
        if (unseen.find()) {
            // The rest of such a key may be its value, and so a password.
            return Optional.of(
                    "After '%s' the file has the invisible character U+%04X, such as a no-break space. Delete it, or type a plain space."
                            .formatted(
                                    key.substring(0, unseen.start()),
                                    unseen.group().codePointAt(0)));
        }
        if (DOTTED_NAME.matcher(key).matches()) {
            return Optional.of(key + " sets nothing, since a YAML key with dots, or a key in quotes, is one name."
                    + " Nest its parts, or leave the quotes out.");
        }
        return value.matches("\".*\"|'.*'|\\p{Pi}.*\\p{Pf}") && !key.endsWith("password")
                ? Optional.of(key + " has quotes around its value. Leave them out.")
                : Optional.empty();
    }
}
