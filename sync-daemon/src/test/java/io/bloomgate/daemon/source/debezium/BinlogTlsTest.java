package io.bloomgate.daemon.source.debezium;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.daemon.config.ConfigFile;
import io.bloomgate.daemon.config.DatabaseUrl;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.mariadb.jdbc.Configuration;

class BinlogTlsTest {
    private static final String YAML = """
            quarkus:
              datasource:
                username: bloomgate
                jdbc:
                  url: jdbc:mysql://127.0.0.1:3306/blog
                  additional-jdbc-properties:
                    allowPublicKeyRetrieval: %s
            """;

    @ParameterizedTest
    @CsvSource({"true, true", "yes, true", "false, false", "no, false"})
    void mariaDbsDriverUnderstandsEachWordThatMySqlsDoes(String word, boolean meaning, @TempDir Path directory)
            throws IOException, SQLException {
        Path file = Files.writeString(directory.resolve("a.yaml"), YAML.formatted(word));
        BinlogTls tls = new BinlogTls(new DatabaseUrl(new ConfigFile(file).config()), false);

        String passedOn = tls.engineSettings(true).get("driver.allowPublicKeyRetrieval");

        assertThat(Configuration.parse("jdbc:mariadb://127.0.0.1/?allowPublicKeyRetrieval=" + passedOn)
                        .allowPublicKeyRetrieval())
                .isEqualTo(meaning);
    }
}
