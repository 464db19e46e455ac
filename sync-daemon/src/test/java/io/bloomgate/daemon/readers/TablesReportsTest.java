package io.bloomgate.daemon.readers;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Ticker;
import io.bloomgate.format.Report;
import io.bloomgate.format.TablesReport;
import io.bloomgate.format.TablesReport.Table;
import java.io.IOException;
import java.io.StringReader;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TablesReportsTest {
    private static final List<String> ADVICE = List.of("bloomgate.filters.posts.joins=tags.post_id = posts.id");

    private long now;
    private final TablesReports reports = new TablesReports(new Ticker() {
        @Override
        public long read() {
            return now;
        }
    });

    @Test
    void twoReadersAddUpAndWhatNeitherRepeatsGoes() {
        hear(List.of(new Table("blog.posts", false, 0), new Table("blog.tags", true, 2)), List.of("a note"), ADVICE);
        hear(List.of(new Table("blog.tags", true, 3)), List.of(), List.of());
        hear(List.of(new Table("blog.tags", false, 0)), List.of(), List.of());
        assertThat(pages())
                .isEqualTo(new CacheTables(
                        List.of(
                                new CacheTables.Table("blog.posts", false, 0),
                                new CacheTables.Table("blog.tags", true, 5)),
                        List.of("a note"),
                        ADVICE,
                        List.of(),
                        false));

        now += Duration.ofMinutes(1).toNanos();
        hear(List.of(new Table("blog.tags", false, 0)), List.of(), List.of());
        assertThat(pages())
                .isEqualTo(new CacheTables(
                        List.of(new CacheTables.Table("blog.tags", false, 0)), List.of(), List.of(), List.of(), false));

        now += Duration.ofMinutes(6).toNanos();
        assertThat(reports.read()).isEmpty();
    }

    @Test
    void controlCharactersAreEscapedAsInAPropertiesFile() throws IOException {
        String name = "é$1\033[2J\n" + Character.toString(0x202e);
        hear(List.of(new Table(name, true, 0)), List.of(name), List.of("table=" + name));

        assertThat(pages().toString()).doesNotContainPattern("\\p{C}");
        Properties pasted = new Properties();
        pasted.load(new StringReader(pages().advice().get(0)));
        assertThat(pasted.getProperty("table")).isEqualTo(name);
    }

    @Test
    void whatIsKeptIsBounded() {
        List<String> many =
                IntStream.range(0, 1000).mapToObj(nth -> nth + "x".repeat(1000)).toList();
        hear(many.stream().map(name -> new Table(name, true, 1)).toList(), many, many);
        IntStream.range(0, 1000)
                .forEach(nth -> reports.hear(
                        new TablesReport(1, "cache" + nth, "", List.of(), List.of(), List.of(), List.of())));

        assertThat(reports.read()).hasSize(Report.MAX_CACHES);
        assertThat(pages().tables()).hasSize(TablesReports.MAX_TABLES);
        assertThat(pages().notes()).hasSize(TablesReports.MAX_NOTES).allMatch(note -> note.length() < 500);
        assertThat(pages().advice()).isEmpty();
    }

    private void hear(List<Table> tables, List<String> notes, List<String> advice) {
        reports.hear(new TablesReport(1, "pages", "posts", tables, notes, advice, List.of()));
    }

    private CacheTables pages() {
        return reports.read().get(new TablesReports.CacheId("posts", "pages"));
    }
}
