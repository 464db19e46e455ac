package io.bloomgate.daemon.operate;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.daemon.readers.CacheTables;
import io.bloomgate.daemon.readers.Figures;
import io.bloomgate.daemon.readers.Reads;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OldValueCausesTest {
    private static final CacheTables WATCHED = new CacheTables(
            List.of(new CacheTables.Table("blog.posts", true, 0)), List.of(), List.of(), List.of(), false);

    @ParameterizedTest
    @CsvSource({"stale_hit, served old values", "lagging_load, no daemon follows"})
    void troubleIsACauseOnlyWhileItLasts(String event, String cause) {
        assertThat(OldValueCauses.of(new Reads.Spans(one(event), one(event)), false, WATCHED, null, true))
                .singleElement()
                .asString()
                .contains(cause);
        assertThat(OldValueCauses.of(new Reads.Spans(one(event), one("load")), false, WATCHED, null, true))
                .isEmpty();
    }

    @Test
    void eachCauseIsGivenAndALateDaemonComesFirst() {
        Evictors filter = new Evictors(List.of("id"), List.of(), List.of("views"));

        assertThat(OldValueCauses.of(new Reads.Spans(one("load"), one("load")), true, CacheTables.NONE, filter, false))
                .satisfiesExactly(
                        cause -> assertThat(cause).contains("behind the database"),
                        cause -> assertThat(cause).contains("found a wrong value"),
                        cause -> assertThat(cause).contains("ignores changes to views"),
                        cause -> assertThat(cause).contains("not watched", "only its filter's tables"));
    }

    @Test
    void aDatabaseThatNoDaemonFollowsIsOneCause() {
        Figures total = Figures.of(event -> event.equals("load") || event.equals("lagging_load") ? 1 : 0);
        for (Figures lastMinute : List.of(total, one("request"))) {
            assertThat(OldValueCauses.of(new Reads.Spans(total, lastMinute), false, CacheTables.NONE, null, true))
                    .singleElement()
                    .asString()
                    .contains("no daemon follows");
        }
    }

    private static Figures one(String event) {
        return Figures.of(each -> each.equals(event) ? 1 : 0);
    }
}
