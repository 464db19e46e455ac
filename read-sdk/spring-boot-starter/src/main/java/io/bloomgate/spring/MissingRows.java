package io.bloomgate.spring;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.hash.Hashing;
import io.bloomgate.sdk.Codec;
import io.bloomgate.spring.MissingSamples.Sample;
import java.lang.reflect.Constructor;
import java.lang.reflect.Modifier;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.util.ReflectionUtils;

/**
 * How one method answers for a row that is missing, so that a rejection looks the same. Unless its signature says, that
 * is learned from runs for keys that are not in the filter, and until then the method runs.
 */
final class MissingRows {
    private static final Logger LOG = LoggerFactory.getLogger(MissingRows.class);
    private static final int MAX_ANSWERS = 1000;

    /** A learned answer expires, since the row may have been inserted just before the run that it came from. */
    private static final Duration ANSWER_LIFE = Duration.ofMinutes(10);

    private final String cache;
    private final MissingAnswers answers;
    private final Codec<Object> codec;
    private final boolean isAlwaysNull;

    /** Null unless the cache has a {@code not-found-exception} that can be made with no sample. */
    private final @Nullable Constructor<? extends Exception> declared;

    private final AtomicBoolean hasAdvised = new AtomicBoolean();

    // These two go by SpringKey.rest, since an empty page depends on the arguments that are not the filter's columns.
    private final Cache<String, Callable<Optional<Object>>> emptyAnswers = expiring();
    private final Cache<String, MissingSamples> samples = expiring();

    MissingRows(CacheParts cache, ReturnType returns, Codec<Object> codec) {
        Class<? extends Exception> exception = cache.settings().notFoundException();
        this.cache = cache.name();
        this.answers = cache.missingAnswers();
        this.codec = codec;
        this.declared = exception == null || returns.promisesNotToThrow() ? null : constructorOf(exception);
        this.isAlwaysNull = returns.promisesNotToThrow() && cache.settings().missingIf() == null;
    }

    private static <V> Cache<String, V> expiring() {
        return CacheBuilder.newBuilder()
                .maximumSize(MAX_ANSWERS)
                .expireAfterWrite(ANSWER_LIFE)
                .build();
    }

    private static <E> @Nullable Constructor<E> constructorOf(Class<E> exception) {
        for (Class<?>[] parameters : List.of(new Class<?>[0], new Class<?>[] {String.class})) {
            try {
                return Modifier.isAbstract(exception.getModifiers())
                        ? null
                        : ReflectionUtils.accessibleConstructor(exception, parameters);
            } catch (NoSuchMethodException next) {
                // With neither, it is only copied from samples.
            }
        }
        return null;
    }

    /** True if the cache notes this exception as "not found", since {@link #remembered} can stand in for it. */
    boolean isRemembered(Throwable thrown) {
        Throwable standIn = remembered().handle((row, made) -> made).join();
        return standIn != null
                && standIn.getClass().isInstance(thrown)
                && answers.isNotFound(thrown)
                && ((MissingAnswers.saysSoItself(standIn) && MissingAnswers.saysSoItself(thrown))
                        || isAlike(standIn, thrown));
    }

    private static boolean isAlike(Throwable one, Throwable other) {
        return one.getClass() == other.getClass()
                && Objects.equals(one.getMessage(), other.getMessage())
                && Lookalike.fieldsOf(one.getClass()).stream()
                        .allMatch(field -> Objects.equals(
                                ReflectionUtils.getField(field, one), ReflectionUtils.getField(field, other)));
    }

    /** True if a cached "not found" stands for the {@code not-found-exception}; false if it stands for null. */
    boolean hasException() {
        return declared != null;
    }

    /** What the method gave or threw when the cache noted "not found". */
    CompletableFuture<Optional<Object>> remembered() {
        try {
            return declared == null
                    ? completedFuture(Optional.empty())
                    : failedFuture(
                            declared.getParameterCount() == 0
                                    ? declared.newInstance()
                                    : declared.newInstance(Lookalike.NEUTRAL_TEXT));
        } catch (ReflectiveOperationException e) {
            return failedFuture(e);
        }
    }

    /** What the method would give or throw for a key that is not in the filter. Null if that is not known. */
    @Nullable
    CompletableFuture<Optional<Object>> rejection(SpringKey key) {
        try {
            MissingSamples known = samples.getIfPresent(key.rest());
            Object made = known == null ? null : known.answerFor(MissingSamples.textOf(key));
            if (made != null) {
                return made instanceof Throwable thrown ? failedFuture(thrown) : completedFuture(Optional.of(made));
            }
            Callable<Optional<Object>> empty = emptyAnswers.getIfPresent(key.rest());
            if (empty != null) {
                return completedFuture(empty.call());
            }
            // An enum may be stored as some code, and then the filter denies it although it has rows.
            return known == null && isAlwaysNull && !key.hasEnum() ? completedFuture(Optional.empty()) : null;
        } catch (Exception e) {
            if (remembered()
                    .handle((row, made) -> made != null && MissingAnswers.saysSoItself(made))
                    .join()) {
                return remembered();
            }
            adviseOnce("its answer cannot be made for another key. " + e.getMessage());
            return null;
        }
    }

    /** The method has run for a key that is not in the filter. */
    void learn(SpringKey key, CompletableFuture<Optional<Object>> run) {
        // Now, since a future ends on a thread that does not know the caller.
        List<String> text = MissingSamples.textOf(key);
        run.whenComplete((answer, failure) -> {
            try {
                if (failure == null) {
                    learnValue(key, text, answer);
                } else {
                    learnException(key, text, MethodRun.thrown(failure));
                }
            } catch (Exception e) {
                adviseOnce("its answer cannot be copied. " + e.getMessage());
            }
        });
    }

    private void learnValue(SpringKey key, List<String> text, Optional<Object> answer) throws Exception {
        if (answer.isEmpty()) {
            learnEmpty(key, Optional::empty);
        } else if (answers.provesNoRow(answer.get())) {
            byte[] bytes = codec.encode(answer.get());
            // A library's empty page or list may hold more, such as a link with the key in it.
            if (MissingAnswers.isEmpty(answer.get())
                    && Lookalike.fieldsOf(answer.get().getClass()).isEmpty()) {
                learnEmpty(key, () -> Optional.of(codec.decode(bytes)));
            } else {
                addSample(
                        key,
                        new Sample(
                                text,
                                () -> codec.decode(bytes),
                                Hashing.sha256().hashBytes(bytes)));
            }
        }
    }

    private void learnEmpty(SpringKey key, Callable<Optional<Object>> answer) {
        emptyAnswers.put(key.rest(), answer);
        samples.invalidate(key.rest());
    }

    private void learnException(SpringKey key, List<String> text, Throwable thrown)
            throws ReflectiveOperationException {
        if (answers.isNotFound(thrown)) {
            // A copy, since a handler may write its request's path into the exception.
            Object copy = Lookalike.of(thrown, thrown, List.of());
            addSample(key, new Sample(text, () -> copy, null));
        } else if (!MissingAnswers.isFailure(thrown) && thrown instanceof Exception && rejection(key) == null) {
            adviseOnce("that throws. If this is the exception for a missing row, set bloomgate.caches."
                    + (cache.matches("[a-z0-9-]+") ? cache : "[" + cache + "]") + ".not-found-exception="
                    + thrown.getClass().getName());
        }
    }

    private void addSample(SpringKey key, Sample latest) {
        samples.asMap().merge(key.rest(), new MissingSamples(latest, latest), (known, alone) -> known.with(latest));
    }

    private void adviseOnce(String reason) {
        if (hasAdvised.compareAndSet(false, true)) {
            LOG.warn("Cache '{}' runs its method for each missing row, since {}", cache, reason);
        }
    }
}
