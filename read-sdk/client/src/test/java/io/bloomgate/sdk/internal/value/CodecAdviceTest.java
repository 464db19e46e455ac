package io.bloomgate.sdk.internal.value;

import static io.bloomgate.sdk.internal.value.CodecChecks.here;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import java.lang.reflect.Type;
import java.text.SimpleDateFormat;
import java.util.Collections;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Each case is a value that is refused with some advice, and the same value once that advice has been followed. */
class CodecAdviceTest {
    static class Locked {
        final Lock lock = new ReentrantLock();
    }

    static class TransientlyLocked {
        final transient Lock lock = new ReentrantLock();
    }

    static class GivenALock {
        final transient Lock lock;

        GivenALock(Lock lock) {
            this.lock = lock;
        }
    }

    static class MakesItsLock {
        final transient Lock lock;

        MakesItsLock(Lock lock) {
            this.lock = lock;
        }

        MakesItsLock() {
            this(new ReentrantLock());
        }
    }

    @SuppressWarnings("ClassCanBeStatic")
    class Inner {
        Object outer() {
            return CodecAdviceTest.this;
        }
    }

    static class Named implements Supplier<String> {
        @Override
        public String get() {
            return "text";
        }
    }

    record Text(String text) {}

    record HoldsAFormat(SimpleDateFormat format) {}

    record HoldsAPattern(String pattern) {}

    private static Arguments advice(String words, Type type, Object refused, Object followed) {
        return argumentSet(words, words, type, refused, followed);
    }

    static Stream<Arguments> cases() {
        Properties defaults = new Properties();
        defaults.setProperty("a", "1");
        Map<String, Integer> anyCase = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        anyCase.put("a", 1);
        String half = "😀".substring(0, 1);
        Supplier<String> anonymous = new Supplier<>() {
            @Override
            public String get() {
                return "text";
            }
        };
        return Stream.of(
                advice("make it a transient field", Object.class, new Locked(), new TransientlyLocked()),
                advice(
                        "Use another type",
                        Object.class,
                        new HoldsAFormat(new SimpleDateFormat("y", Locale.ROOT)),
                        new HoldsAPattern("y")),
                advice(
                        "Set it in a constructor with no arguments",
                        Object.class,
                        new GivenALock(new ReentrantLock()),
                        new MakesItsLock(new ReentrantLock())),
                advice("Make it a static class", Object.class, new CodecAdviceTest().new Inner(), new Named()),
                advice("Use a named class", Object.class, anonymous, new Named()),
                advice("Use a named class or a record", Object.class, (Supplier<String>) () -> "text", new Named()),
                advice("Copy them into it", Object.class, new Properties(defaults), defaults),
                advice("String.CASE_INSENSITIVE_ORDER", Object.class, Collections.unmodifiableMap(anyCase), anyCase),
                advice("wrap it in a record", String.class, half, new Text(half)));
    }

    @ParameterizedTest
    @MethodSource("cases")
    void followingTheAdviceGetsTheValueCached(String words, Type type, Object refused, Object followed)
            throws Exception {
        assertThatThrownBy(() -> here(type, refused)).hasMessageContaining(words);
        assertThat(here(Object.class, followed))
                .hasSameClassAs(followed)
                .usingRecursiveComparison()
                .withEqualsForType((one, other) -> one != null && other != null, ReentrantLock.class)
                .isEqualTo(followed);
    }
}
