package io.bloomgate.daemon.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.daemon.readers.CacheTables;
import org.junit.jupiter.api.Test;

class StatusCommandTest {
    @Test
    void onlyAFilterWithAKeyEvictsByKey() {
        CacheTables.Table covered = new CacheTables.Table("blog.tags", false, 0);

        assertThat(StatusCommand.describe(covered, false)).isEqualTo("blog.tags: evicts by key");
        assertThat(StatusCommand.describe(covered, true)).isEqualTo("blog.tags: any change evicts every entry");
    }
}
