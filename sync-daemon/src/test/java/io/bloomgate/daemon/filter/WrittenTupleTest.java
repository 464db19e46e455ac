package io.bloomgate.daemon.filter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Lists;
import java.util.List;
import org.junit.jupiter.api.Test;

class WrittenTupleTest {
    @Test
    void whatIsShownReadsBackAsTheSameParts() {
        List<String> texts = List.of("", "7", "a,b", " padded ", "\"", "say \"a, b\"", ",", "(a", "b)");
        for (List<String> parts : Lists.cartesianProduct(texts, texts, texts)) {
            assertThat(WrittenTuple.parts(WrittenTuple.of(parts), 3)).isEqualTo(parts);
        }
    }

    @Test
    void tooFewOrTooManyPartsAreRefused() {
        assertThat(WrittenTuple.parts("7, home", 2)).containsExactly("7", "home");
        assertThat(WrittenTuple.parts(" (7, home) ", 2)).containsExactly("7", "home");
        for (String written : List.of("7", "7,a,b", "7,\"a")) {
            assertThatThrownBy(() -> WrittenTuple.parts(written, 2)).hasMessageContaining("have 2 parts");
        }
    }
}
