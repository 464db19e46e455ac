package io.bloomgate.daemon.config;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.bloomgate.format.Mode;
import io.smallrye.config.SmallRyeConfig;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConfigFileTest {
    private static final String PROPERTIES = """
            quarkus.datasource.jdbc.url=jdbc:mysql://127.0.0.1:3306/blog
            quarkus.datasource.username=bloomgate
            quarkus.datasource.password=hunter2
            quarkus.redis.hosts=redis://127.0.0.1:6379
            bloomgate.filters.posts.table=posts, old_*.posts
            bloomgate.filters.posts.column=id
            bloomgate.filters.posts.false-positive-rate=0.00001
            """;
    private static final String YAML = """
            quarkus:
              datasource:
                jdbc:
                  url: jdbc:mysql://127.0.0.1:3306/blog
                username: bloomgate
                password: hunter2
              redis:
                hosts: redis://127.0.0.1:6379
            bloomgate:
              filters:
                posts:
                  table: [posts, old_*.posts]
                  column: id
                  false-positive-rate: 0.00001
            """;

    @TempDir
    Path directory;

    record Saved(String name, String text, Charset charset) {}

    static Stream<Saved> asPeopleSaveThem() {
        return Map.of("a.properties", PROPERTIES, "a.yaml", YAML).entrySet().stream()
                .flatMap(file -> Stream.of(
                        new Saved(file.getKey(), file.getValue(), UTF_8),
                        new Saved(file.getKey(), file.getValue().replace("\n", "\r\n"), UTF_8),
                        new Saved(file.getKey(), "\uFEFF" + file.getValue(), UTF_8),
                        new Saved(file.getKey(), file.getValue().replace("\n", "  \n"), UTF_8),
                        new Saved(file.getKey(), file.getValue().strip(), UTF_8),
                        new Saved(file.getKey(), file.getValue().replace(' ', '\u00A0'), UTF_8),
                        new Saved(
                                file.getKey(),
                                file.getValue().replace(": ", ":\u3000").replace("=", "\u00A0=\u00A0"),
                                UTF_8),
                        new Saved(file.getKey(), file.getValue().replace("url: ", "url:\u00A0"), UTF_8),
                        new Saved(file.getKey(), file.getValue().replace("hosts: ", "hosts:\u200B"), UTF_8),
                        new Saved(file.getKey(), file.getValue().replace("column", "\u200Bcolumn\u00A0"), UTF_8),
                        new Saved(
                                file.getKey(),
                                file.getValue().replace(", ", ",\u202F").replace("id\n", "id\u200E\n"),
                                UTF_8),
                        new Saved(file.getKey(), "\u00A0\n\u00A0# copied from a page\n" + file.getValue(), UTF_8),
                        new Saved(file.getKey(), file.getValue().replace("id\n", "ID\n"), UTF_8),
                        new Saved(file.getKey(), "# 文章表的过滤器\n" + file.getValue(), UTF_8),
                        new Saved(file.getKey(), "# 文章表的过滤器\n" + file.getValue(), Charset.forName("GBK"))));
    }

    @ParameterizedTest
    @MethodSource("asPeopleSaveThem")
    void readsLikeTheCleanFile(Saved saved) throws IOException {
        SmallRyeConfig config = file(saved).checkAndUse();
        Settings settings = config.getConfigMapping(Settings.class);
        DatabaseUrl url = new DatabaseUrl(config);
        assertThat(url.password()).isEqualTo("hunter2");
        assertThat(FilterSpec.all(settings, url)).singleElement().hasToString("blog.posts.id,old_*.posts.id");
        assertThat(settings.filters().get("posts").falsePositiveRate()).isEqualTo(0.00001);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            bloomgate.filters.posts.capacty=5              | bloomgate.filters.posts.capacty is not a setting
            bloomgate.filters.posts.capacity=many          | bloomgate.filters.posts.capacity must be a whole number
            bloomgate.filters.posts.capacity=0             | bloomgate.filters.posts.capacity must be between
            bloomgate.filters.users.table=users            | bloomgate.filters.users.column is not set
            bloomgate.filters.posts.table=a.b.c            | bloomgate.filters.posts.table: 'a.b.c' is not a table's name
            bloomgate.filters.posts.ignore-columns=ID      | bloomgate.filters.posts.ignore-columns names the key column
            bloomgate.filters.posts.table=t_{9..0}         | The range in 't_{9..0}' must count upwards
            bloomgate.filters.posts.table=t_{0..99999}     | The range in 't_{0..99999}' must count upwards
            bloomgate.filters.posts.table=!logs            | bloomgate.filters.posts.table has only exclusions
            bloomgate.filters.posts.column=a, A            | bloomgate.filters.posts.column names a column twice
            bloomgate.filters.posts.column=a,b,c,d,e,f,g,h,i | bloomgate.filters.posts.column names 9 columns
            bloomgate.filters.posts.joins=comments         | bloomgate.filters.posts.joins: 'comments' is not a join
            bloomgate.filters.posts.joins=a.x=b.y          | bloomgate.filters.posts.joins: nothing leads from blog.posts
            bloomgate.filters.posts.ignore-columns=a.views | bloomgate.filters.posts.ignore-columns names blog.a.views
            bloomgate.servers=mysql://u:hunter2@db2        | bloomgate.servers has an entry that is not a host and a port
            bloomgate.servers=127.0.0.1                    | bloomgate.servers lists 127.0.0.1:3306 twice
            bloomgate.replicas=r1 of db9                   | bloomgate.replicas has a replica of db9:3306, which is none
            bloomgat.filters.posts.mode=shadow             | bloomgat.filters.posts.mode is not a setting
            bloomgate.filters.posts.mode=shadw             | bloomgate.filters.posts.mode must be off, shadow or enforce
            bloomgate.filters.posts.column="id"            | bloomgate.filters.posts.column has quotes
            bloomgate.filters.posts.gate=ture              | bloomgate.filters.posts.gate must be true or false
            bloomgate.filters.users.column=id              | bloomgate.filters.users.table is not set
            bloomgate.filters.posts.table=                 | bloomgate.filters.posts.table is not set
            bloomgate.filters.posts.capacity=              | bloomgate.filters.posts.capacity is empty
            bloomgate.key-prefix=                          | bloomgate.key-prefix is empty
            %prod.bloomgate.typo=1                         | bloomgate.typo is not a setting
            bloomgate.rebuild-rows-per-second=hunter2      | bloomgate.rebuild-rows-per-second must be a whole number
            bloomgate.settle-window=hunter2                | bloomgate.settle-window must be a duration
            quarkus.http.port=hunter2                      | quarkus.http.port must be a whole number
            quarkus.http.port=65536                        | quarkus.http.host and quarkus.http.port are not an address
            quarkus.datasource.password=a${hunter2::b}     | quarkus.datasource.password refers to a ${variable}
            bloomgate.key-prefix=${bloomgate.key-prefix}   | bloomgate.key-prefix refers to a ${variable}
            bloomgate.settle-window=2d                     | bloomgate.settle-window must be between
            bloomgate.rebuild-cron=nightly                 | bloomgate.rebuild-cron=nightly is not a cron expression
            quarkus.datasource.password=hunter2${x}        | quarkus.datasource.password refers to a ${variable}
            quarkus.datasource.jdbc.url=mysql:hunter2@host | quarkus.datasource.jdbc.url is not a MySQL URL
            quarkus.redis.client-type=clustr               | quarkus.redis.client-type must be standalone,
            quarkus.http.host=0.0.0.0                      | quarkus.http.host=0.0.0.0 would let other machines
            quarkus.http.host=localhost.example            | quarkus.http.host=localhost.example would let other
            %prod.quarkus.http.host=::                     | quarkus.http.host=:: would let other machines
            bloomgate.admin-token=hunter2                  | bloomgate.admin-token must be 24 to 256
            bloomgate.monitoring-address=8481              | bloomgate.monitoring-address must be a host and a port
            bloomgate.monitoring-address=0.0.0.0:8480      | bloomgate.monitoring-address needs another port
            quarkus.redis.hosts=redis://:hunter2@x@host    | quarkus.redis.hosts must be a Redis URL
            quarkus.redis.hosts=redis://:hunter2@host/one  | quarkus.redis.hosts must be a Redis URL
            quarkus.datasource.jdbc.url=jdbc:mysql://u:%hunter2@host/blog | quarkus.datasource.jdbc.url is not a MySQL URL
            quarkus.redis.hosts=hunter2@host               | quarkus.redis.hosts must be a Redis URL
            """)
    void namesWhatIsWrong(String line, String message) throws IOException {
        ConfigFile file = file(with(line));
        assertThatThrownBy(file::checkAndUse)
                .isInstanceOf(Refusal.class)
                .hasMessageStartingWith(message)
                .hasMessageNotContaining("hunter2");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            <<<<<<< HEAD;a=1;=======;b=2;>>>>>>> main                         | has a merge marker
            =id                                                               | line 8 has a value but no key
            bloomgate.caches.posts.filter=posts                               | belongs in the application
            bloomgate.filters.posts.joins=a.x=posts.id,;  a.id->b.a_id        | backslash
            bloomgate.filters.posts.joins=a.x=posts.id, \\ ;  a.id=b.a_id   | backslash
            """)
    void aSlipInEditingIsNamed(String lines, String message) {
        Saved saved = new Saved("a.properties", PROPERTIES + lines.replace(';', '\n'), UTF_8);
        assertThatThrownBy(() -> file(saved).check())
                .isInstanceOf(Refusal.class)
                .hasMessageContaining(message);
    }

    @Test
    void quotesAndInvisibleCharactersAreNamedAndNothingThatFollowsFromThem() throws IOException {
        Saved quoted = with("quarkus.redis.hosts=\"redis://host\"");
        assertThatThrownBy(file(quoted)::checkAndUse)
                .hasMessage("quarkus.redis.hosts has quotes around its value. Leave them out.");

        Saved spaced = new Saved("a.yaml", YAML.replace("column:", "col\u00A0umn:"), UTF_8);
        assertThatThrownBy(file(spaced)::checkAndUse)
                .hasMessageMatching("After 'bloomgate.filters.posts.col' .* U\\+00A0, .*");

        assertThatThrownBy(file(with("bloomgate.filters.posts.column=\u201Cid\u201D"))::checkAndUse)
                .hasMessage("bloomgate.filters.posts.column has quotes around its value. Leave them out.");
    }

    @ParameterizedTest
    @ValueSource(strings = {"url:", "url=", "url = ", "url\uFF1A", "url\uFF1A "})
    void aYamlKeyWithNoColonAndSpaceIsNamed(String typed) throws IOException {
        assertThatThrownBy(file(new Saved("a.yaml", YAML.replace("url: ", typed), UTF_8))::checkAndUse)
                .hasMessage("quarkus.datasource.jdbc.url must be followed by a plain colon and a space.");
    }

    @Test
    void aPasswordAndANameInBackticksKeepTheirInvisibleCharacters() throws IOException {
        String text = PROPERTIES.replace("hunter2", "a\u00A0b\u200B").replace("=id", "=`a\u00A0b`");
        SmallRyeConfig config = file(new Saved("a.properties", text, UTF_8)).checkAndUse();
        assertThat(new DatabaseUrl(config).password()).isEqualTo("a\u00A0b\u200B");
        assertThat(config.getValue("bloomgate.filters.posts.column", String.class))
                .isEqualTo("`a\u00A0b`");
    }

    @Test
    void wordsThatYamlTakesForBooleansStayAsWritten() throws IOException {
        String yaml =
                YAML.replace("hunter2", "Yes").replace("column: id", "column: no") + "      mode: off\n      gate: off";
        SmallRyeConfig config = file(new Saved("a.yaml", yaml, UTF_8)).checkAndUse();
        Settings.FilterSettings posts =
                config.getConfigMapping(Settings.class).filters().get("posts");
        assertThat(new DatabaseUrl(config).password()).isEqualTo("Yes");
        assertThat(posts.column()).contains(List.of("no"));
        assertThat(posts.mode()).isEqualTo(Mode.OFF);
        assertThat(posts.gate()).isFalse();
    }

    @Test
    void rangesAndExclusionsNameTablesExactly() throws IOException {
        SmallRyeConfig config = file(with("bloomgate.filters.posts.table=t_{0..15}, p_{00..03}, x*, !t_7, !*_log"))
                .checkAndUse();
        FilterSpec spec = FilterSpec.all(config.getConfigMapping(Settings.class), new DatabaseUrl(config))
                .get(0);

        assertThat(Stream.of("t_0", "t_15", "t_16", "t_01", "t_7", "t_1_log", "p_03", "p_3", "x1", "x_log")
                        .filter(table -> spec.covers(new TableName("blog", table), false)))
                .containsExactly("t_0", "t_15", "p_03", "x1");
    }

    @Test
    void bothFixesForAnExposedAddressAreNamedAndWork() throws IOException {
        String open = PROPERTIES + "quarkus.http.host=0.0.0.0\n";
        assertThatThrownBy(file(new Saved("a.properties", open, UTF_8))::checkAndUse)
                .hasMessageContainingAll("bloomgate.admin-token", "bloomgate.monitoring-address=0.0.0.0:8481");

        Saved locked = new Saved("a.properties", open + "bloomgate.admin-token=" + "x".repeat(24), UTF_8);
        assertThat(HttpAddress.isExposed(file(locked).checkAndUse())).isTrue();
        Saved monitored = new Saved("a.properties", PROPERTIES + "bloomgate.monitoring-address=0.0.0.0:8481", UTF_8);
        assertThat(HttpAddress.isExposed(file(monitored).checkAndUse())).isFalse();
    }

    @Test
    void namesAllProblemsAtOnce() throws IOException {
        ConfigFile file =
                file(new Saved("a.properties", PROPERTIES + "bloomgate.typo=1\nbloomgate.settle-window=0", UTF_8));
        assertThatThrownBy(file::checkAndUse).hasMessageContainingAll("bloomgate.typo", "bloomgate.settle-window");
    }

    @Test
    void namesAFileThatCannotBeRead() {
        assertThatThrownBy(() -> new ConfigFile(directory.resolve("none"))).hasMessageEndingWith("does not exist.");
        assertThatThrownBy(() -> file(new Saved("a.properties", PROPERTIES, UTF_16)))
                .hasMessageContaining("UTF-8");
    }

    @ParameterizedTest
    @ValueSource(strings = {"*hunter2", "!hunter2", "!!hunter2", "!hunter2!x", "@hunter2", "hunter2: x"})
    void aPasswordThatBreaksYamlIsFoundButNotShown(String password) {
        assertThatThrownBy(() -> file(new Saved("a.yml", YAML.replace("hunter2", password), UTF_8)))
                .isInstanceOf(Refusal.class)
                .hasMessageContaining("line 6")
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void aKeyThatOnlyTheLibraryRefusesIsNamedInItsWords() {
        assertThatThrownBy(() -> settings(with("bloomgate.filters.posts.capacity[0]=5")))
                .isInstanceOf(Refusal.class)
                .hasMessageContaining("bloomgate.filters.posts.capacity[0]");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            bloomgate.filters.posts.column=slug       | bloomgate.filters.posts.column is given twice, on lines 6 and 8.
            bloomgate.filters.posts.column=id         | bloomgate.filters.posts.column is given twice, on lines 6 and 8.
            bloomgate.filters.posts.column            | bloomgate.filters.posts.column is given twice, on lines 6 and 8.
            `  bloomgate.filters.posts.column : slug` | bloomgate.filters.posts.column is given twice, on lines 6 and 8.
            bloomgate.filters.posts.\\u0063olumn=slug | bloomgate.filters.posts.column is given twice, on lines 6 and 8.
            bloomgate.filters."posts".column=slug     | bloomgate.filters.posts.column is given twice, on lines 6 and 8.
            bloomgate.filters.posts.table[0]=drafts   | bloomgate.filters.posts.table is given twice, on lines 5 and 8.
            quarkus.datasource.password=hunter2b      | quarkus.datasource.password is given twice, on lines 3 and 8.
            a.hunter2;#;a.hunter2                     | A key is given twice, on lines 8 and 10.
            bloomgate.servers=a,\\; b;bloomgate.servers=c | bloomgate.servers is given twice, on lines 8 and 10.
            bloomgate.servers[0]=a;bloomgate.servers[0]=b | bloomgate.servers[0] is given twice, on lines 8 and 9.
            """)
    void aPropertyThatIsGivenTwiceIsRefused(String lines, String message) {
        for (String lineEnd : List.of("\n", "\r\n")) {
            String text = (PROPERTIES + lines.replace(';', '\n')).replace("\n", lineEnd);
            assertThatThrownBy(() -> file(new Saved("a.properties", text, UTF_8)))
                    .isInstanceOf(Refusal.class)
                    .hasMessageStartingWith(message)
                    .hasMessageNotContaining("hunter2");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            `      column: slug`                   | bloomgate.filters.posts.column is given twice, on lines 13 and 15.
            `      "column": slug`                 | bloomgate.filters.posts.column is given twice, on lines 13 and 15.
            `      column: {~: slug}`              | bloomgate.filters.posts.column is given twice, on lines 13 and 15.
            `      table: drafts`                  | bloomgate.filters.posts.table is given twice, on lines 12 and 15.
            `      table[0]: drafts`               | bloomgate.filters.posts.table is given twice, on lines 12 and 15.
            `    posts.column: slug`               | bloomgate.filters.posts.column is given twice, on lines 13 and 15.
            bloomgate.filters.posts.column: slug   | bloomgate.filters.posts.column is given twice, on lines 13 and 15.
            `    posts: {mode: shadow}`            | bloomgate.filters.posts is given twice, on lines 11 and 15.
            quarkus: {http: {port: 9000}}          | quarkus is given twice, on lines 1 and 15.
            ---;quarkus: {redis: {hosts: hunter2}} | quarkus.redis.hosts is given twice, on lines 8 and 16.
            `    a: {<<: {gate: true, gate: false}}` | bloomgate.filters.a.gate is given twice, on line 15.
            """)
    void aYamlKeyThatIsGivenTwiceIsRefused(String lines, String message) {
        assertThatThrownBy(() -> file(new Saved("a.yaml", YAML + lines.replace(';', '\n'), UTF_8)))
                .isInstanceOf(Refusal.class)
                .hasMessageStartingWith(message)
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void listItemsProfilesMergesAndFurtherDocumentsAreNoRepeats() throws IOException {
        String properties = PROPERTIES + """
                #bloomgate.filters.posts.column=slug
                %prod.bloomgate.filters.posts.column=uuid
                bloomgate.servers[0]=db1:3306
                bloomgate.servers[1]=db2:3306
                """;
        String yaml = YAML.replace("posts:", "posts: &posts") + """
                    drafts:
                      <<: *posts
                      table: drafts
                ---
                bloomgate:
                  servers: [db1:3306, db2:3306]
                """;
        Settings listed = settings(new Saved("a.properties", properties, UTF_8));
        assertThat(listed.servers()).contains(List.of("db1:3306", "db2:3306"));
        assertThat(listed.filters().get("posts").column()).contains(List.of("uuid"));

        Settings merged = settings(new Saved("a.yaml", yaml, UTF_8));
        assertThat(merged.servers()).isEqualTo(listed.servers());
        assertThat(merged.filters().get("drafts").table()).contains(List.of("drafts"));
        assertThat(merged.filters().get("drafts").column()).contains(List.of("id"));
    }

    @Test
    void aYamlMappingThatHoldsItselfIsRefused() {
        assertThatThrownBy(() -> file(new Saved("a.yaml", "bloomgate: &all {filters: *all}", UTF_8)))
                .isInstanceOf(Refusal.class)
                .hasMessageContaining("line 1");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "quarkus.http.port: 9000",
                "quarkus: {http.port: 9000}",
                "quarkus: {redis: {tls.enabled: true}}",
                "bloomgate.filters.posts.mode: shadow"
            })
    void aDottedYamlKeyThatWouldSetNothingIsRefused(String line) {
        assertThatThrownBy(() -> settings(new Saved("a.yaml", YAML + "---\n" + line, UTF_8)))
                .isInstanceOf(Refusal.class)
                .hasMessageContaining("Nest its parts");
    }

    @Test
    void aLoggersNameKeepsItsDots() throws IOException {
        String logger = "---\nquarkus: {log: {category: {io.debezium: {level: INFO}}}}";
        assertThat(file(new Saved("a.yaml", YAML + logger, UTF_8))
                        .checkAndUse()
                        .getValue("quarkus.log.category.\"io.debezium\".level", String.class))
                .isEqualTo("INFO");
    }

    @Test
    void aVariableReplacesEverySpellingOfItsSetting() {
        Map<String, String> file = Map.of(
                "bloomgate.filters.posts.table", "a,b",
                "bloomgate.filters.posts.table[0]", "a",
                "bloomgate.filters.posts.table[1]", "b",
                "%prod.bloomgate.filters.posts.table", "c");
        assertThat(FilterVariables.over(file, Map.of("BLOOMGATE_FILTERS_POSTS_TABLE", "d")))
                .isEqualTo(Map.of("bloomgate.filters.posts.table", "d"));
        assertThat(FilterVariables.over(
                        Map.of("bloomgate.filters.\"Posts\".table", "a"), Map.of("BLOOMGATE_FILTERS_POSTS_TABLE", "d")))
                .isEqualTo(Map.of("bloomgate.filters.\"Posts\".table", "d"));
    }

    @Test
    void variablesAddAndOverrideFilters() {
        Map<String, String> file = Map.of("bloomgate.filters.old_Posts.table", "a");
        assertThat(FilterVariables.over(
                        file,
                        Map.of(
                                "BLOOMGATE_FILTERS_OLD_POSTS_TABLE", "b",
                                "BLOOMGATE_FILTERS_USER_NAMES_IGNORE_COLUMNS", "c",
                                "BLOOMGATE_PORT", "set by Kubernetes")))
                .isEqualTo(Map.of(
                        "bloomgate.filters.old_Posts.table", "b", "bloomgate.filters.user-names.ignore-columns", "c"));
        assertThatThrownBy(() -> FilterVariables.over(file, Map.of("BLOOMGATE_FILTERS_POSTS_COLUM", "id")))
                .hasMessageContaining("BLOOMGATE_FILTERS_POSTS_COLUM is not a setting");
    }

    /** The clean file with this line, in place of any that has its key. */
    private static Saved with(String line) {
        String key = line.substring(0, line.indexOf('=') + 1);
        return new Saved(
                "a.properties", PROPERTIES.replaceAll("(?m)^" + Pattern.quote(key) + ".*\n", "") + line, UTF_8);
    }

    private Settings settings(Saved saved) throws IOException {
        return file(saved).checkAndUse().getConfigMapping(Settings.class);
    }

    private ConfigFile file(Saved saved) throws IOException {
        return new ConfigFile(
                Files.write(directory.resolve(saved.name()), saved.text().getBytes(saved.charset())));
    }
}
