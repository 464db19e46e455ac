package io.bloomgate.spring;

import static com.google.common.base.Preconditions.checkState;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import com.google.common.collect.Comparators;
import com.google.common.hash.Hashing;
import io.bloomgate.format.Tuple;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.BloomgateException;
import io.bloomgate.sdk.CacheBuilder;
import io.bloomgate.sdk.Codec;
import io.bloomgate.sdk.FreshScope;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.sdk.KeyTypeException;
import io.bloomgate.sdk.Lookup;
import io.bloomgate.sdk.ValueType;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.convert.DurationStyle;

/** The SDK's caches behind one of Spring's. The SDK's are typed, so there is one for each kind of key and value. */
final class SdkCaches {
    private record Kind(List<? extends Class<?>> key, Codec<Object> codec, boolean mayReadReplica) {}

    private static final Pattern ALLOWED_NAME = Pattern.compile("[\\w.-]{1,64}");
    private static final Pattern TTL_IN_NAME = Pattern.compile("[^#]+#(\\d+(ms|[smhd])?|P[\\dDTHMS]+)(#.*)?");
    private static final Duration TTL = Duration.ofHours(1);
    private static final Duration NOT_FOUND_TTL = Duration.ofMinutes(5);

    /** For calls that decode nothing. */
    @SuppressWarnings("unchecked")
    private static final Codec<Object> ANY = (Codec<Object>) Codec.defaultFor(ValueType.of(byte[].class));

    private final String name;
    private final BloomgateProperties.Cache settings;
    private final String nameInRedis;
    private final Duration ttl;
    private final MissingAnswers missingAnswers;
    private final Bloomgate gate;
    private final ConcurrentMap<Kind, GatedCache<List<?>, Object>> byKind = new ConcurrentHashMap<>();
    private final GatedCache<List<?>, Object> whole;

    /** How many columns the filter has. It is the maximum until the SDK has refused a key with too many parts. */
    private volatile int columns = Tuple.MAX_PARTS;

    SdkCaches(
            String name,
            BloomgateProperties.Cache settings,
            SpringsSettings springs,
            MissingAnswers missingAnswers,
            Bloomgate gate) {
        this.missingAnswers = missingAnswers;
        this.name = name;
        this.nameInRedis = allowedName(springs.keyPrefix() + name);
        this.settings = settings;
        this.ttl = Optional.ofNullable(settings.ttl())
                .or(() -> ttlInName(name))
                .orElse(requireNonNullElse(springs.ttl(), TTL));
        this.gate = gate;
        // Checks the settings at start, and begins to follow the filter before the first call.
        this.whole = build(new Kind(List.of(Long.class), ANY, settings.routesByHint()));
    }

    /** Some frameworks write a cache's TTL into its name, as in {@code users#30m}. */
    private static Optional<Duration> ttlInName(String name) {
        Matcher named = TTL_IN_NAME.matcher(name);
        if (!named.matches()) {
            return Optional.empty();
        }
        checkState(!named.group(1).matches("0*[1-9]\\d*"), "%s", Refusal.TTL_WITH_NO_UNIT.message(name, "its name"));
        return Optional.of(SpringsSettings.zeroAsForEver(DurationStyle.detectAndParse(named.group(1))));
    }

    FreshScope freshScope() {
        return gate.freshScope();
    }

    /** False if there is no filter, if it has no column, or if no daemon has told Redis of it yet. */
    boolean isKnownToHaveColumns() {
        try {
            byKind.computeIfAbsent(new Kind(List.of(), ANY, false), this::build).mightExist(List.of());
            return false;
        } catch (BloomgateException e) {
            return e instanceof KeyTypeException;
        }
    }

    boolean isKnownToHaveNoColumn() {
        return columns == 0;
    }

    void invalidateAll() {
        whole.invalidateAll();
    }

    /** Returns the key, so that it can be an action of {@link #withKey}. */
    SpringKey invalidate(SpringKey key) {
        of(key, ANY, false).invalidate(key.columns());
        return key;
    }

    /** @param ownEntries see {@link CachedMethod#ownEntries} */
    Lookup<List<?>, Object> lookup(
            SpringKey key, Codec<Object> codec, @Nullable String ownEntries, boolean mayReadReplica) {
        return lookup(of(key, codec, mayReadReplica), key, ownEntries);
    }

    static Lookup<List<?>, Object> lookup(
            GatedCache<List<?>, Object> cache, SpringKey key, @Nullable String ownEntries) {
        Lookup<List<?>, Object> lookup = cache.lookup(key.columns());
        // A variant begins with a digit or a sign, and a method's name with neither, so the two cannot clash.
        String variant = ownEntries == null ? key.variant() : ownEntries + " " + requireNonNullElse(key.variant(), "");
        return variant == null ? lookup : lookup.variant(variant);
    }

    GatedCache<List<?>, Object> of(SpringKey key, Codec<Object> codec, boolean mayReadReplica) {
        return byKind.computeIfAbsent(new Kind(key.types(), codec, mayReadReplica), this::build);
    }

    /** Converts the key and runs the action. If the SDK says that the filter has fewer columns, tries once more. */
    <R> R withKey(CallersKey springKey, Function<SpringKey, R> action) {
        if (settings.filter() == null) {
            return action.apply(SpringKey.withNoFilter(springKey, name));
        }
        SpringKey key = SpringKey.onFilter(springKey, columns, name);
        try {
            return action.apply(key);
        } catch (KeyTypeException e) {
            SpringKey fitted = SpringKey.onFilter(springKey, e.columns(), name);
            if (fitted.columns().size() == key.columns().size()) {
                throw e;
            }
            columns = e.columns();
            return action.apply(fitted);
        }
    }

    /** Spring allows any name, such as {@code user:profile}. */
    private static String allowedName(String name) {
        return ALLOWED_NAME.matcher(name).matches()
                ? name
                : Ascii.truncate(name.replaceAll("[^\\w.-]", "_"), 47, "") + "-"
                        + Hashing.farmHashFingerprint64().hashString(name, UTF_8);
    }

    @SuppressWarnings("unchecked") // The codec knows the type.
    private GatedCache<List<?>, Object> build(Kind kind) {
        CacheBuilder<List<?>, Object> builder = gate.cacheOfParts(
                        nameInRedis, kind.key(), (ValueType<Object>) ValueType.of(Object.class))
                .codec(kind.codec());
        // Spring keeps a null no longer than any other value.
        Duration notFoundTtl = requireNonNullElse(settings.notFoundTtl(), Comparators.min(ttl, NOT_FOUND_TTL));
        builder.ttl(ttl)
                .notFoundTtl(notFoundTtl)
                .ignoreTables(settings.ignoreTables().toArray(String[]::new));
        if (settings.filter() == null) {
            builder.ttl(value -> ((PlainEntry) value).value() == null ? notFoundTtl : ttl);
        } else {
            builder.ttl(value -> missingAnswers.saysNotFound(value) ? notFoundTtl : ttl);
        }
        Optional.ofNullable(settings.filter()).ifPresent(builder::filter);
        Optional.ofNullable(settings.deadline()).ifPresent(builder::deadline);
        Optional.ofNullable(settings.tolerateLag()).ifPresent(builder::tolerateLag);
        Optional.ofNullable(settings.maxStaleness()).ifPresent(builder::maxStaleness);
        if (settings.fresh()) {
            builder.fresh();
        }
        if (kind.mayReadReplica()) {
            builder.routesByHint();
        }
        return builder.build();
    }
}
