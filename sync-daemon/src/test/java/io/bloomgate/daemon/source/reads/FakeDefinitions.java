package io.bloomgate.daemon.source.reads;

import com.google.common.base.Splitter;
import io.bloomgate.daemon.config.DatabaseUrl;
import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.config.Settings;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.source.schema.TableOutline;
import io.bloomgate.daemon.source.schema.TableOutline.Parent;
import io.bloomgate.format.Question;
import io.bloomgate.format.Reading;
import io.quarkus.runtime.configuration.DurationConverter;
import io.smallrye.config.PropertiesConfigSource;
import io.smallrye.config.SmallRyeConfig;
import io.smallrye.config.SmallRyeConfigBuilder;
import java.io.IOException;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.stream.Stream;

/** A blog's catalogue, on a server that minds the case of names. Stored functions begin with {@code my_}. */
final class FakeDefinitions implements Definitions {
    final Map<TableName, String> views = new HashMap<>();
    final Map<TableName, String> routines = new HashMap<>();
    boolean showsEveryTable = true;
    private final Map<TableName, TableOutline> tables = new LinkedHashMap<>();

    FakeDefinitions() {
        table("posts", "id author_id parent_id status slug:text note:bin");
        table("users", "id name:text ~boss");
        table("comments", "id post_id user_id body:text");
        table("post_tags", "post_id tag_id");
        table("tags", "id label:text");
        table("orders", "shop nr total");
        table("items", "shop nr sku");
    }

    /** A column is a number unless a kind follows it, and indexed unless it has a tilde. {@code id} is the key. */
    void table(String name, String columns, Parent... parents) {
        Map<String, String> kinds = new LinkedHashMap<>();
        Set<String> indexed = new HashSet<>();
        for (String written : Splitter.on(' ').split(columns)) {
            List<String> parts = Splitter.on(':').splitToList(written);
            kinds.put(parts.get(0).replace("~", ""), parts.size() > 1 ? parts.get(1) : "whole");
            indexed.add(parts.get(0));
        }
        tables.put(name(name), new TableOutline(kinds, Set.of("id"), indexed, List.of(parents), "InnoDB", false));
    }

    static TableName name(String name) {
        int dot = name.indexOf('.');
        return new TableName(dot < 0 ? "blog" : name.substring(0, dot), name.substring(dot + 1));
    }

    /** @param settings the lines of a properties file */
    Reading ask(String settings, String filter, String shape) {
        Properties lines = new Properties();
        try {
            lines.load(new StringReader(settings));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        SmallRyeConfig config = new SmallRyeConfigBuilder()
                .addDefaultInterceptors()
                .withDefaultValue("quarkus.datasource.jdbc.url", "jdbc:mysql://127.0.0.1/blog")
                .withDefaultValue("quarkus.datasource.username", "bloomgate")
                .withConverter(Duration.class, 100, new DurationConverter())
                .withSources(new PropertiesConfigSource(lines, "test"))
                .withMapping(Settings.class)
                .build();
        DatabaseUrl url = new DatabaseUrl(config);
        return new Answers(List.of(this), FilterSpec.all(config.getConfigMapping(Settings.class), url), url)
                .answer(new Question(1, 1, 0, "the primary", "blog", filter, shape), this);
    }

    /** Each use's table, followed by its key's parameters if it is covered; or else the scope. */
    static String summary(Reading reading) {
        return reading.scope() != Reading.Scope.TABLES
                ? reading.scope().name()
                : String.join(
                        " ",
                        reading.uses().stream()
                                .map(use -> use.table().replace("blog.", "")
                                        + (use.keyParameters() == null ? "" : use.keyParameters()))
                                .map(use -> use.replace(" ", ""))
                                .sorted()
                                .toList());
    }

    private Stream<TableName> all() {
        return Stream.concat(tables.keySet().stream(), views.keySet().stream());
    }

    @Override
    public boolean foldsNames() {
        return false;
    }

    @Override
    public boolean showsEveryTable() {
        return showsEveryTable;
    }

    @Override
    public boolean isLogged(String schema) {
        return !schema.equals("unlogged");
    }

    @Override
    public List<String> schemas() {
        return all().map(TableName::schema).distinct().toList();
    }

    @Override
    public List<TableName> tables(String schema) {
        return all().filter(table -> table.schema().equals(schema)).toList();
    }

    @Override
    public List<TableName> named(TableName name) {
        return all().filter(table -> table.lowerCase().equals(name.lowerCase())).toList();
    }

    @Override
    public Optional<TableOutline> outline(TableName table) {
        return Optional.ofNullable(tables.get(table));
    }

    @Override
    public Optional<String> view(TableName view) {
        return Optional.ofNullable(views.get(view)).filter(select -> !select.isEmpty());
    }

    @Override
    public List<String> routines(TableName name) {
        return Stream.ofNullable(routines.get(name)).toList();
    }

    @Override
    public boolean isBuiltIn(String word, boolean isQuoted) {
        return !word.startsWith("my_");
    }
}
