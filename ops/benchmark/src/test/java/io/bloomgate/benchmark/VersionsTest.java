package io.bloomgate.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class VersionsTest {
    private static final int ROWS = 10;
    private static final int ROW = ROWS - 1;
    private static final long ID = 7;

    private Versions reader;
    private Versions writer;

    @BeforeEach
    void mapOneFileTwice(@TempDir Path directory) throws IOException {
        reader = new Versions(directory.resolve("versions"), ROWS);
        writer = new Versions(directory.resolve("versions"), ROWS);
    }

    @Test
    void aReadIsStaleIfItLacksAnEditThatHadReturnedElsewhere() throws Exception {
        writer.increment(ROW);

        assertThat(reader.readsCurrent(ROW, holding(0), ID)).isFalse();
        assertThat(reader.readsCurrent(ROW - 1, holding(0), ID)).isTrue();
        assertThat(reader.readsCurrent(ROW, holding(1), ID)).isTrue();
    }

    @Test
    void anEditThatReturnsDuringAReadDoesNotMakeItStale() throws Exception {
        Posts overtaken = id -> {
            writer.raise(ROW, 1);
            return holding(0).get(id);
        };

        assertThat(reader.readsCurrent(ROW, overtaken, ID)).isTrue();
        assertThat(reader.readsCurrent(ROW, overtaken, ID)).isFalse();
    }

    @Test
    void anEarlierEditThatReturnsLateExcusesNoStaleRead() throws Exception {
        writer.raise(ROW, 2);
        writer.raise(ROW, 1);

        assertThat(reader.readsCurrent(ROW, holding(1), ID)).isFalse();
    }

    @Test
    void noRowOrAnotherRowIsWrong() throws Exception {
        assertThat(reader.readsCurrent(ROW, id -> Optional.empty(), ID)).isFalse();
        assertThat(reader.readsCurrent(ROW, id -> holding(0).get(id + 1), ID)).isFalse();
    }

    private static Posts holding(int version) {
        return id -> Optional.of(new Post(id, version));
    }
}
