package io.bloomgate.spring;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.cache.interceptor.SimpleKey;

class SpringKeyTest {
    record Login(String name, String password) {
        @Override
        public String toString() {
            return name;
        }
    }

    static final class Unprintable {
        final int id;

        Unprintable(int id) {
            this.id = id;
        }
    }

    @Test
    void keysOfOneTextAreEvictedTogetherButShareNoEntry() {
        for (List<?> pair : List.of(
                List.of(new Login("ann", "right"), new Login("ann", "wrong")),
                List.of(new SimpleKey("a,b", "c"), new SimpleKey("a", "b,c")),
                List.of(new SimpleKey((Object) null), "null"))) {
            assertThat(plain(pair.get(0)).columns())
                    .isEqualTo(plain(pair.get(1)).columns());
            assertThat(plain(pair.get(0))).isNotEqualTo(plain(pair.get(1)));
        }
    }

    @Test
    void aKeyThatPrintsItsIdentityIsToldByItsFields() {
        assertThat(plain(new Unprintable(1)))
                .isEqualTo(plain(new Unprintable(1)))
                .isNotEqualTo(plain(new Unprintable(2)));
        assertThat(plain(new byte[] {1})).isEqualTo(plain(new byte[] {1}));
    }

    @Test
    void noKeyReachesIntoAnotherScope() {
        List<String> scopes = Stream.of(Arrays.asList((Object) null), List.of("a"), List.of("a/"), List.of("a", "b"))
                .map(values -> SpringKey.textOfScopes(values, "cache"))
                .toList();
        List<CallersKey> keys = scopes.stream()
                .flatMap(scope -> scopes.stream().map(mimicked -> new CallersKey(mimicked + "key", scope)))
                .toList();

        assertThat(keys.stream().map(key -> SpringKey.withNoFilter(key, "cache")))
                .doesNotHaveDuplicates();
        assertThat(keys.stream().map(key -> SpringKey.onFilter(key, 1, "cache")))
                .doesNotHaveDuplicates();
    }

    private static SpringKey plain(Object key) {
        return SpringKey.withNoFilter(new CallersKey(key, ""), "cache");
    }
}
