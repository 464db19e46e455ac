package io.bloomgate.daemon.config;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.CharMatcher;
import com.google.common.collect.Maps;
import io.quarkus.runtime.configuration.DurationConverter;
import io.smallrye.config.ConfigValidationException;
import io.smallrye.config.Converters;
import io.smallrye.config.PropertiesConfigSource;
import io.smallrye.config.SmallRyeConfig;
import io.smallrye.config.SmallRyeConfigBuilder;
import io.smallrye.config.source.yaml.YamlConfigSource;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.eclipse.microprofile.config.spi.ConfigSource;
import org.eclipse.microprofile.config.spi.ConfigSourceProvider;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;

/** The operator's file, beneath environment variables. It is read before Quarkus starts, so that errors stay plain. */
public final class ConfigFile {
    /** Above the packaged defaults, and below the environment. */
    private static final int ORDINAL = 275;

    private static final long MAX_BYTES = 1 << 20;
    private static final CharMatcher BYTE_ORDER_MARK = CharMatcher.is('\uFEFF');
    private static final Pattern INVISIBLE = Pattern.compile("[\\p{Z}\\p{Cf}&&[^ ]]");
    private static final Pattern KEY_AND_INVISIBLE = Pattern.compile("[a-z-]+:" + INVISIBLE.pattern());

    /** YAML's reader puts a key with a dot in quotes. That suits a logger's name, but in these places sets nothing. */
    private static final Pattern DOTTED_NAME = Pattern.compile("\"(quarkus|bloomgate)\\..*"
            + "|quarkus(\\.(datasource(\\.jdbc)?|redis(\\.tls)?|http|log))?\\.\"[^\"]*\\..*");

    /** Checked also when they come from the environment. */
    private static final List<String> SECRETS =
            List.of("quarkus.datasource.password", "quarkus.redis.password", "bloomgate.admin-token");

    private static volatile List<ConfigSource> forQuarkus = List.of();

    private final ConfigSource source;

    /** With no path, the environment is the whole configuration. */
    public ConfigFile(@Nullable Path path) {
        source = new PropertiesConfigSource(
                FilterVariables.over(path == null ? Map.of() : read(path), System.getenv()),
                String.valueOf(path),
                ORDINAL);
    }

    private static Map<String, String> read(Path path) {
        try {
            if (Files.size(path) > MAX_BYTES) {
                throw new Refusal(path + " is larger than 1 MiB, so it is not a configuration file.");
            }
            String text = BYTE_ORDER_MARK.trimLeadingFrom(new String(Files.readAllBytes(path), UTF_8));
            if (text.indexOf('\0') >= 0) {
                throw new Refusal(path + " is not UTF-8 text. Save it as UTF-8.");
            }
            Map<String, String> values =
                    path.toString().matches("(?i).*\\.ya?ml") ? yaml(path, text) : properties(text);
            return Maps.transformValues(values, CharMatcher.whitespace()::trimFrom);
        } catch (NoSuchFileException e) {
            throw new Refusal("The configuration file " + path + " does not exist.");
        } catch (IOException | IllegalArgumentException e) {
            throw new Refusal("Cannot read the configuration file " + path + ": " + e.getMessage());
        }
    }

    private static Map<String, String> properties(String text) throws IOException {
        RepeatedKeys.refuseInProperties(text);
        Properties properties = new Properties();
        properties.load(new StringReader(text));
        return Maps.fromProperties(properties);
    }

    private static Map<String, String> yaml(Path path, String text) {
        try {
            RepeatedKeys.refuseInYaml(text);
            return new YamlConfigSource(path.toString(), YamlWords.quoted(text)).getProperties();
        } catch (MarkedYAMLException e) {
            // The whole message quotes the line, which may hold a password.
            throw new Refusal(path + " is not valid YAML at line "
                    + (e.getProblemMark().getLine() + 1) + ": " + e.getProblem().replaceAll("alias \\S+", "alias")
                    + ". Indent with spaces, and put a value that starts with * or another sign in quotes.");
        } catch (YAMLException | ClassCastException e) {
            throw new Refusal(path + " is not a YAML mapping of keys to values.");
        }
    }

    /** All keys, unchecked. */
    public SmallRyeConfig config() {
        return builder().build();
    }

    /** Checks all that can be checked without a server, and makes this the configuration that Quarkus starts with. */
    public SmallRyeConfig checkAndUse() {
        return checkAndUse(Set.of());
    }

    /** The same, but the last filter may have been taken out. */
    public void checkAndUseWithAnyFilters() {
        checkAndUse(Set.of(SettingsCheck.NO_FILTER));
    }

    private SmallRyeConfig checkAndUse(Set<String> harmless) {
        // These come alone, since all that follows from them would mislead.
        refuse(source.getProperties().entrySet().stream()
                .flatMap(line -> strayCharacters(line.getKey(), line.getValue()).stream())
                .toList());
        List<String> problems = new ArrayList<>();
        SmallRyeConfig config = mapped(problems);
        Stream.concat(source.getPropertyNames().stream(), SECRETS.stream())
                .filter(key -> config.getConfigValue(key).hasProblems())
                .map(key -> key + " refers to a ${variable} that is not set. Write $ as $$ if it is part of the value.")
                .forEach(problems::add);
        source.getPropertyNames().forEach(key -> foreignKey(key).ifPresent(problems::add));
        try {
            problems.addAll(SettingsCheck.problems(config));
        } catch (NoSuchElementException e) {
            // Ranges cannot be checked while a value is missing or of the wrong type, which is mostly reported above.
            if (problems.isEmpty()) {
                problems.add(plain(String.valueOf(e.getMessage())));
            }
        }
        problems.removeAll(harmless);
        refuse(problems);
        forQuarkus = List.of(source);
        return config;
    }

    private static void refuse(List<String> problems) {
        if (!problems.isEmpty()) {
            throw new Refusal(problems.stream().distinct().sorted().collect(Collectors.joining("\n")));
        }
    }

    /** With the {@link Settings}, if they can be read in spite of the problems that it adds. */
    private SmallRyeConfig mapped(List<String> problems) {
        try {
            return builder().withMapping(Settings.class).build();
        } catch (ConfigValidationException e) {
            IntStream.range(0, e.getProblemCount())
                    .forEach(i -> problems.add(plain(e.getProblem(i).getMessage())));
        }
        try {
            return builder()
                    .withMapping(Settings.class)
                    .withValidateUnknown(false)
                    .build();
        } catch (ConfigValidationException reportedAbove) {
            return config();
        }
    }

    /** A mistake that would otherwise pass in silence, or be reported as something else. */
    private Optional<String> foreignKey(String key) {
        if (!key.matches("(%[^.]+\\.)?(quarkus|bloomgate)\\..*")
                && source.getProperties().values().stream().noneMatch(other -> other.contains("${" + key))) {
            // A line of its own may be the rest of a password.
            return Optional.of((key.contains(".") ? key : "A line with no dotted key")
                    + " is not a setting. Keys start with bloomgate. or quarkus.");
        }
        return Optional.empty();
    }

    private static Optional<String> strayCharacters(String key, String value) {
        // With such a character after its colon, YAML takes a whole line for the value of the section above.
        Matcher swallowed = KEY_AND_INVISIBLE.matcher(value);
        String written = swallowed.lookingAt() && !SECRETS.contains(key) ? key + "." + swallowed.group() : key;
        Matcher unseen = INVISIBLE.matcher(written);
        if (unseen.find()) {
            // The rest of such a key may be its value, and a password.
            return Optional.of(
                    "After '%s' the file has the invisible character U+%04X, such as a no-break space. Delete it, or type a plain space."
                            .formatted(
                                    written.substring(0, unseen.start()),
                                    unseen.group().codePointAt(0)));
        }
        if (DOTTED_NAME.matcher(key).matches()) {
            return Optional.of(key + " sets nothing, since a YAML key with dots, or a key in quotes, is one name."
                    + " Nest its parts, or leave the quotes out.");
        }
        return value.matches("\".*\"|'.*'") && !key.endsWith("password")
                ? Optional.of(key + " has quotes around its value. Leave them out.")
                : Optional.empty();
    }

    private static String plain(String problem) {
        return problem.replaceAll("SRCFG\\d+: |^[\\w.]+Exception: ", "")
                .replaceFirst("(\\S+) in .* does not map to any root", "$1 is not a setting. Check its spelling.")
                .replaceFirst("The config property (\\S+) is (required|defined as the empty).*", "$1 is not set.")
                .replaceFirst("The config property (\\S+) with the config value (\".*?\") threw.*", "$1 cannot be $2.")
                .replaceFirst("\\.mode cannot be .*", "$0 Write off, shadow or enforce.");
    }

    private SmallRyeConfigBuilder builder() {
        return new SmallRyeConfigBuilder()
                .addSystemSources()
                .addDefaultInterceptors()
                // As in Quarkus, so that what is checked is what runs.
                .withProfile("prod")
                .withConverter(Duration.class, 200, new DurationConverter())
                .withConverter(Boolean.class, 200, Converters.newEmptyValueConverter(ConfigFile::trueOrFalse))
                .withSources(source);
    }

    /** Quarkus would take any other word for false. */
    private static Boolean trueOrFalse(String value) {
        checkArgument(value.matches("(?i)true|yes|y|on|1|false|no|n|off|0"));
        return value.matches("(?i)true|yes|y|on|1");
    }

    /** How Quarkus finds the file that was checked. */
    public static final class Provider implements ConfigSourceProvider {
        @Override
        public Iterable<ConfigSource> getConfigSources(ClassLoader loader) {
            return forQuarkus;
        }
    }
}
