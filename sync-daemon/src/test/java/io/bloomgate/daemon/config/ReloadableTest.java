package io.bloomgate.daemon.config;

import static org.assertj.core.api.Assertions.assertThat;

import io.smallrye.config.SmallRyeConfig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReloadableTest {
    private static final String START = """
            quarkus.datasource.jdbc.url=jdbc:mysql://127.0.0.1:3306/blog
            quarkus.datasource.username=bloomgate
            quarkus.datasource.password=hunter2
            quarkus.redis.hosts=redis://127.0.0.1:6379
            bloomgate.replicas=r1
            bloomgate.filters.posts.table=posts
            bloomgate.filters.posts.column=id
            """;

    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            joins=comments.post_id=posts.id | changed joins; its entries are cleared, and its keys stay
            ignore-columns=views            | changed ignore-columns; its entries are cleared, and its keys stay
            gate=false                      | changed gate; its entries are cleared, and it is built anew
            capacity=200000                 | changed capacity; its entries stay
            false-positive-rate=0.01        | changed false-positive-rate; its entries stay
            mode=shadow                     | changed mode; its entries stay
            """)
    void namesEachChangeWithItsCost(String line, String change) throws IOException {
        String next = START + "bloomgate.filters.posts." + line;
        assertThat(read(next).changesSince(read(START))).containsExactly("filter posts: " + change);
        assertThat(file(next).needingRestartSince(file(START))).isEmpty();
        assertThat(toCompare(next)).isNotEqualTo(toCompare(START));
    }

    @Test
    void namesWhatIsAddedAndRemoved() throws IOException {
        assertThat(read(START.replace("posts", "users").replace("r1", "r2")).changesSince(read(START)))
                .containsExactly(
                        "filter users: added",
                        "filter posts: removed; to delete its keys from Redis, run: bloomgate purge posts",
                        "replica r2:3306: added",
                        "replica r1:3306: removed");
    }

    @Test
    void anotherSpellingIsNoChange() throws IOException {
        String next = START.replace("=posts", "=blog.`posts`").replace("r1", "r1:3306")
                + "bloomgate.filters.posts.mode=enforce\nbloomgate.settle-window=10s";
        assertThat(read(next).changesSince(read(START))).isEmpty();
        assertThat(file(next).needingRestartSince(file(START))).isEmpty();
        assertThat(toCompare(next)).isEqualTo(toCompare(START));
    }

    @Test
    void aFurtherServerAndItsReplicaWaitForARestart() throws IOException {
        String next = START.replace("hunter2", "other").replace("r1", "r1, r2 of db2") + "bloomgate.servers=db2";
        assertThat(read(next).onServersOf(read(START)).changesSince(read(START)))
                .isEmpty();
        assertThat(file(next).needingRestartSince(file(START)))
                .containsExactly("bloomgate.servers", "quarkus.datasource.password");
    }

    private Map<String, String> toCompare(String text) throws IOException {
        return read(text).toCompare(file(text).check().getConfigMapping(Settings.class));
    }

    private Reloadable read(String text) throws IOException {
        SmallRyeConfig config = file(text).check();
        return Reloadable.of(config.getConfigMapping(Settings.class), "bloomgate", new DatabaseUrl(config));
    }

    private ConfigFile file(String text) throws IOException {
        return new ConfigFile(Files.writeString(directory.resolve("bloomgate.properties"), text));
    }
}
