package io.bloomgate.sdk.internal.tables;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.format.Message;
import io.bloomgate.format.Reading;
import io.bloomgate.format.TablesReport;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class CacheTablesTest {
    @Test
    void aFilterAndIgnoredTablesAreReportedBeforeAnyLoad() {
        assertThat(new CacheTables("pages", "", Set.of()).takeReport(1)).isEmpty();
        assertThat(new CacheTables("pages", "posts", Set.of()).takeReport(1)).isPresent();
        TablesReport report =
                new CacheTables("pages", "", Set.of("users")).takeReport(1).orElseThrow();
        assertThat(report.ignored()).containsExactly("users");
        assertThat(Message.decode(report.encode())).contains(report);
    }

    @Test
    void aReportThatEndsBeforeItsIgnoredTablesIsRead() {
        TablesReport report =
                new CacheTables("pages", "posts", Set.of()).takeReport(1).orElseThrow();
        byte[] whole = report.encode();

        assertThat(Message.decode(Arrays.copyOf(whole, whole.length - Integer.BYTES)))
                .contains(report);
    }

    @Test
    void adviceEndsWithAReloadThoughNoLoadFollows() {
        CacheTables tables = new CacheTables("pages", "posts", Set.of());
        tables.forgetUnlessOf(1, 5);
        tables.noteAdvice(new Reading.Advice(List.of(0), "posts", List.of("a line")));

        tables.forgetAdviceUnlessOf(1, 5);
        assertThat(tables.takeReport(1).orElseThrow().advice()).containsExactly("a line");
        tables.forgetAdviceUnlessOf(1, 6);
        assertThat(tables.takeReport(1).orElseThrow().advice()).isEmpty();
    }
}
