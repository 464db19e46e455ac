package io.bloomgate.daemon.source.server;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The variables are made up, after those that the services are known to have. */
class HostingTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            version=8.0.36 basedir=/usr/                                    | SET GLOBAL           | log_bin
            version=8.0.36 basedir=/rdsdbbin/mysql-8.0.36.R1/               | DB parameter group   | backup retention
            version=8.0.32 basedir=/rdsdbbin/oscar/ aurora_version=3.05.2   | DB cluster parameter | writer endpoint
            version=8.0.31-google basedir=/usr/                             | set the flag         | --enable-bin-log
            version=8.0.36 basedir=/u01/mysql/ rds_release_date=20240131    | in the console       | always has one
            """)
    void eachServiceGetsFixesThatItAllows(String variables, String toSet, String toTurnOnBinlog) {
        Hosting hosting = Hosting.of(Splitter.on(' ').withKeyValueSeparator('=').split(variables));

        assertThat(hosting.howToSet("binlog_row_image", "FULL")).contains(toSet, "binlog_row_image", "'FULL'");
        assertThat(hosting.howToTurnOnBinlog()).contains(toTurnOnBinlog);
    }
}
