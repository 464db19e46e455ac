package io.bloomgate.daemon.operate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.google.common.base.Ticker;
import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.config.JoinSpec;
import io.bloomgate.daemon.config.TablePattern;
import io.bloomgate.daemon.operate.Status.CacheStatus;
import io.bloomgate.daemon.readers.ReaderCounts;
import io.bloomgate.daemon.readers.TablesReports;
import io.bloomgate.format.Report;
import io.bloomgate.format.TablesReport;
import io.bloomgate.format.TablesReport.Table;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class CacheStatusesTest {
    private static final FilterSpec OWNERS = new FilterSpec(
            "",
            "owners",
            List.of(table("owners")),
            List.of(),
            List.of("id"),
            List.of(new JoinSpec(table("Pets"), List.of("owner_id"), table("owners"), List.of("id"), null)),
            List.of(),
            List.of(),
            true);

    private long now;
    private final Ticker ticker = new Ticker() {
        @Override
        public long read() {
            return now;
        }
    };
    private final TablesReports reports = new TablesReports(ticker);
    private final ReaderCounts unfiltered = new ReaderCounts(ticker, Instant.EPOCH, (cache, event, count) -> {});

    @Test
    void aMissingFilterIsAFindingForAsLongAsReadersUseIt() {
        hear("vets", List.of(), List.of());
        assertThat(status().notices().get(0))
                .extracting(Notice::tone, Notice::headline)
                .containsExactly(Notice.Tone.BAD, "Readers use the filter 'vets', which this daemon lacks");
        assertThat(cache().whyOld()).singleElement().asString().contains("lacks its filter");
        assertThat(status().doubtsACache()).isTrue();
        assertThat(status().ready()).isTrue();

        now += Duration.ofSeconds(13).toNanos();
        assertThat(status().notices()).noneMatch(notice -> notice.tone() == Notice.Tone.BAD);
        assertThat(status().doubtsACache()).isFalse();
    }

    @Test
    void anIgnoredTableIsACauseUnlessTheFilterReachesIt() {
        hear("owners", List.of(), List.of("owners", "pets", "clinic.pets", "other.pets", "visits"));

        assertThat(cache().whyOld())
                .satisfiesExactly(
                        cause -> assertThat(cause).contains("ignores other.pets"),
                        cause -> assertThat(cause).contains("ignores visits"));
        assertThat(cache().whyNotAudited()).isEqualTo("it ignores tables");
    }

    @Test
    void aTableThatIsJoinedButNotCoveredHasANote() {
        hear(
                "owners",
                List.of(
                        new Table("clinic.owners", false, 0),
                        new Table("clinic.pets", true, 0),
                        new Table("clinic.vets", true, 0)),
                List.of());

        assertThat(cache().reads().notes()).singleElement().asString().contains("clinic.pets", "a separate statement");
        assertThat(cache().whyNotAudited()).isNull();
    }

    @Test
    void theRowThatACacheHasLeftIsMarkedAndComesLastWithNoAdvice() {
        hear("", List.of(), List.of());
        now += Duration.ofSeconds(13).toNanos();
        unfiltered.hear(new Report(
                1, 1, "reader", "1", Map.of("unwatched", Collections.nCopies(Report.EVENTS.size(), 0L)), false));
        hear("owners", List.of(), List.of());

        assertThat(status().caches())
                .extracting(
                        CacheStatus::name,
                        CacheStatus::filter,
                        CacheStatus::silent,
                        cache -> cache.reads().advice().size())
                .containsExactly(
                        tuple("pages", "owners", false, 1),
                        tuple("unwatched", "", false, 0),
                        tuple("pages", "", true, 0));

        now += Duration.ofSeconds(13).toNanos();
        assertThat(status().caches()).allMatch(CacheStatus::silent);
    }

    @Test
    void aFilterThatTheDaemonHasIsNotAdvised() {
        String own = "# In the application: bloomgate.caches.pages.filter=owners";
        List<String> advice =
                List.of("bloomgate.filters.owners.table=owners", "bloomgate.filters.owners.column=id", own);
        reports.hear(new TablesReport(1, "pages", "", List.of(), List.of(), advice, List.of()));

        assertThat(cache().reads().advice()).containsExactly(own);
    }

    private void hear(String filter, List<Table> tables, List<String> ignored) {
        reports.hear(new TablesReport(1, "pages", filter, tables, List.of(), List.of("a line"), ignored));
    }

    private CacheStatus cache() {
        return status().caches().get(0);
    }

    private Status status() {
        Status.Verdict serving = new Status.Verdict(Status.State.SERVING, null);
        List<CacheStatus> caches =
                new CacheStatuses(List.of(), List.of(OWNERS), unfiltered.read(), true).of(reports.read());
        List<Notice> notices = Notices.whileLeading(List.of(), caches, serving, unfiltered.read(), 0L, null, null);
        return new Status(Status.Role.LEADER, null, 0L, serving, List.of(), caches, List.of(), notices);
    }

    private static TablePattern table(String name) {
        return new TablePattern(new TablePattern.Name("clinic", false), new TablePattern.Name(name, false));
    }
}
