package io.bloomgate.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.jdbc.core.JdbcTemplate;

class CheckedRowsTest {
    private static final int ROW = CheckedRows.COUNT - 1;

    /** Answers with the versions that the test sets. */
    private static final class Scripted extends PostService {
        int cached;
        int written;
        Runnable duringRead = () -> {};

        Scripted() {
            super(new JdbcTemplate(), SpringContender.BLOOMGATE);
        }

        @Override
        public Post find(long id) {
            duringRead.run();
            return new Post(id, cached);
        }

        @Override
        public int edit(long id) {
            return written;
        }
    }

    private final Scripted service = new Scripted();
    private CheckedRows reader;
    private CheckedRows writer;

    @BeforeEach
    void mapOneFileTwice(@TempDir Path directory) throws IOException {
        reader = new CheckedRows(service, directory.resolve("versions"));
        writer = new CheckedRows(service, directory.resolve("versions"));
    }

    @Test
    void aReadIsStaleIfItLacksAnEditThatHadReturnedElsewhere() {
        service.written = 1;
        writer.edit(ROW);

        assertThat(reader.read(ROW)).isFalse();
        assertThat(reader.read(ROW - 1)).isTrue();
        service.cached = 1;
        assertThat(reader.read(ROW)).isTrue();
    }

    @Test
    void anEditThatReturnsDuringAReadDoesNotMakeItStale() {
        service.written = 1;
        service.duringRead = () -> writer.edit(ROW);

        assertThat(reader.read(ROW)).isTrue();
        assertThat(reader.read(ROW)).isFalse();
    }

    @Test
    void anEarlierEditThatReturnsLateExcusesNoStaleRead() {
        service.written = 2;
        writer.edit(ROW);
        service.written = 1;
        writer.edit(ROW);
        service.cached = 1;

        assertThat(reader.read(ROW)).isFalse();
    }
}
