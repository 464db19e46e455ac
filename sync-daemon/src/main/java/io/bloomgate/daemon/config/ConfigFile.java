package io.bloomgate.daemon.config;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.base.CharMatcher;
import io.quarkus.runtime.configuration.DurationConverter;
import io.smallrye.config.ConfigValidationException;
import io.smallrye.config.Converters;
import io.smallrye.config.PropertiesConfigSource;
import io.smallrye.config.SmallRyeConfig;
import io.smallrye.config.SmallRyeConfigBuilder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.eclipse.microprofile.config.spi.ConfigSource;
import org.eclipse.microprofile.config.spi.ConfigSourceProvider;
import org.jspecify.annotations.Nullable;

/**
 * The operator's configuration file, which environment variables override. It is read and checked before Quarkus
 * starts, so that a mistake gives one line and no stack trace.
 */
public final class ConfigFile {
    /** Above the packaged defaults, and below the environment. */
    private static final int ORDINAL = 275;

    private static final long MAX_BYTES = 1 << 20;
    private static final Pattern MERGE_MARKER = Pattern.compile("(?m)^([<=>|])\\1{6}( |$)");

    private static volatile @Nullable ConfigFile inUse;

    private final @Nullable Path path;
    private final ConfigSource source;

    /** With no path, the environment is the whole configuration. */
    public ConfigFile(@Nullable Path path) {
        this.path = path;
        source = new PropertiesConfigSource(
                FilterVariables.over(path == null ? Map.of() : read(path), System.getenv()),
                String.valueOf(path),
                ORDINAL);
    }

    private static Map<String, String> read(Path path) {
        try {
            checkArgument(Files.size(path) <= MAX_BYTES, "it is larger than 1 MiB.");
            String text = InvisibleCharacters.mendSyntax(new String(Files.readAllBytes(path), UTF_8));
            checkArgument(text.indexOf('\0') < 0, "it is not UTF-8 text. Save it as UTF-8.");
            checkArgument(
                    !MERGE_MARKER.matcher(text).find(),
                    "it has a merge marker, such as <<<<<<<. Resolve the conflict.");
            Map<String, String> values =
                    path.toString().matches("(?i).*\\.ya?ml") ? FileParser.yaml(text) : FileParser.properties(text);
            Map<String, String> mended = new HashMap<>(values);
            mended.replaceAll(
                    (key, value) -> CharMatcher.whitespace().trimFrom(InvisibleCharacters.mendValue(key, value)));
            return mended;
        } catch (NoSuchFileException e) {
            throw new Refusal("The configuration file " + path + " does not exist.");
        } catch (IOException | IllegalArgumentException e) {
            throw new Refusal("Cannot read the configuration file " + path + ": " + e.getMessage());
        }
    }

    /** The file as this process read it at its start. */
    public static ConfigFile inUse() {
        return requireNonNull(inUse);
    }

    public Optional<Path> path() {
        return Optional.ofNullable(path);
    }

    /** The keys whose values are not those of the other file, leaving out the {@link Reloadable} ones. */
    public List<String> needingRestartSince(ConfigFile started) {
        SmallRyeConfig now = check();
        SmallRyeConfig then = started.check();
        return Stream.of(source, started.source)
                .flatMap(file -> KeyCheck.activeKeys(file.getProperties()))
                .filter(key -> key.matches("(quarkus|bloomgate)\\.(?!filters\\.|replicas(\\[|$)).*"))
                .filter(key -> !Objects.equals(
                        now.getConfigValue(key).getValue(),
                        then.getConfigValue(key).getValue()))
                .distinct()
                .sorted()
                .toList();
    }

    /** The configuration, unchecked. */
    public SmallRyeConfig config() {
        return builder().build();
    }

    /** Checks this configuration, and makes it the one that Quarkus starts with. */
    public SmallRyeConfig checkAndUse() {
        SmallRyeConfig config = check();
        inUse = this;
        return config;
    }

    /** Checks all that can be checked without a server. */
    public SmallRyeConfig check() {
        KeyCheck.refuseUnreadable(source.getProperties(), config());
        List<String> unknownKeys = KeyCheck.unknownKeys(source.getProperties());
        try {
            // Unknown keys are reported below, together with the values that are out of range.
            SmallRyeConfig config = builder()
                    .withMapping(Settings.class)
                    .withValidateUnknown(unknownKeys.isEmpty())
                    .build();
            Refusal.ifAny(Stream.concat(unknownKeys.stream(), SettingsCheck.problems(config).stream()));
            return config;
        } catch (ConfigValidationException e) {
            throw new Refusal(String.valueOf(e.getMessage()));
        }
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

    /** SmallRye's own converter takes any unknown word, such as "ture", for false. */
    private static Boolean trueOrFalse(String value) {
        checkArgument(value.matches("(?i)true|yes|y|on|1|false|no|n|off|0"));
        return value.matches("(?i)true|yes|y|on|1");
    }

    /** Gives Quarkus the file that was checked. Quarkus finds this class as a service. */
    public static final class Provider implements ConfigSourceProvider {
        @Override
        public Iterable<ConfigSource> getConfigSources(ClassLoader loader) {
            return Stream.ofNullable(inUse).map(file -> file.source).toList();
        }
    }
}
