package io.bloomgate.daemon.config;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.CharMatcher;
import io.smallrye.config.source.yaml.YamlConfigSource;
import java.io.IOException;
import java.io.StringReader;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.yaml.snakeyaml.DumperOptions;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.constructor.SafeConstructor;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.representer.Representer;
import org.yaml.snakeyaml.resolver.Resolver;

/** Turns a file into keys and values. It refuses a setting that is given twice, of which the libraries keep one. */
final class FileParser {
    /** The line on which each key was given. A list's items are also noted under {@code key[]}. */
    private final Map<String, Integer> lines = new HashMap<>();

    private FileParser() {}

    /** The setting that a key names, without quotes and without its index in a list. */
    static String settingOf(String key) {
        return key.replace("\"", "").replaceFirst("\\[\\d+]$", "");
    }

    static Map<String, String> properties(String text) throws IOException {
        FileParser keys = new FileParser();
        Map<String, String> values = new HashMap<>();
        List<String> lines = text.lines().toList();
        // Properties counts no lines, so it is given one entry at a time.
        for (int first = 0, end = 1; first < lines.size(); first = end++) {
            boolean isComment = lines.get(first).matches("(?s)[ \t\f]*[#!].*");
            while (!isComment && end < lines.size() && isContinued(lines.get(end - 1))) {
                end++;
            }
            Properties entry = new Properties();
            entry.load(new StringReader(String.join("\n", lines.subList(first, end))));
            for (String key : entry.stringPropertyNames()) {
                checkArgument(!key.isEmpty(), "line %s has a value but no key.", first + 1);
                keys.note(key, first + 1);
                values.put(key, entry.getProperty(key));
            }
        }
        return values;
    }

    private static boolean isContinued(String line) {
        return (line.length() - CharMatcher.is('\\').trimTrailingFrom(line).length()) % 2 == 1;
    }

    static Map<String, String> yaml(String text) {
        // YAML takes words such as "off" for booleans. This resolver leaves them strings, so the dump quotes them.
        Resolver stringsOnly = new Resolver() {
            @Override
            protected void addImplicitResolvers() {
                addImplicitResolver(Tag.MERGE, MERGE, "<");
                addImplicitResolver(Tag.NULL, NULL, "~nN\0");
                addImplicitResolver(Tag.NULL, EMPTY, null);
            }
        };
        DumperOptions options = new DumperOptions();
        options.setNonPrintableStyle(DumperOptions.NonPrintableStyle.ESCAPE);
        Yaml reader =
                new Yaml(new SafeConstructor(new LoaderOptions()), new Representer(options), options, stringsOnly);
        try {
            FileParser keys = new FileParser();
            reader.composeAll(new StringReader(text)).forEach(document -> keys.noteYaml("", document, 1));
            String quoted = new Yaml(options).dumpAll(reader.loadAll(text).iterator());
            return new YamlConfigSource("file", quoted).getProperties();
        } catch (MarkedYAMLException e) {
            // SnakeYAML's own message quotes the text, which may be a password.
            throw new IllegalArgumentException(
                    "it is not valid YAML at line "
                            + (e.getProblemMark().getLine() + 1) + ", column "
                            + (e.getProblemMark().getColumn() + 1)
                            + ". Indent with spaces, write a colon and a space after each key, and put a value in quotes if it has a colon or starts with a sign such as * or !.");
        } catch (YAMLException | ClassCastException e) {
            throw new IllegalArgumentException("it is not a YAML mapping of keys to values.");
        }
    }

    /** SnakeYAML's {@code allowDuplicateKeys} would miss a dotted key beside a nested one, and further documents. */
    private void noteYaml(String path, Node value, int line) {
        if (value.isTwoStepsConstruction()) {
            throw new Refusal("The YAML anchor on line " + lineOf(value) + " holds an alias of itself.");
        }
        if (value instanceof MappingNode mapping) {
            // A section must not be repeated either, since the second would replace all of the first.
            FileParser siblings = new FileParser();
            for (NodeTuple entry : mapping.getValue()) {
                Node name = entry.getKeyNode();
                Node child = entry.getValueNode();
                if (name.getTag().equals(Tag.MERGE)) {
                    // What << merges in is meant to be overridden, so it is compared only with itself.
                    (child instanceof SequenceNode several ? several.getValue() : List.of(child))
                            .forEach(merged -> new FileParser().noteYaml(path, merged, line));
                } else if (name instanceof ScalarNode scalar) {
                    // The key ~ stands for the mapping's own path.
                    String key = name.getTag().equals(Tag.NULL)
                            ? path
                            : (path.isEmpty() ? "" : path + ".") + scalar.getValue();
                    siblings.note(key, lineOf(name));
                    noteYaml(key, child, lineOf(name));
                }
            }
        } else if (!path.isEmpty()) {
            note(path, line);
        }
    }

    private static int lineOf(Node node) {
        return node.getStartMark().getLine() + 1;
    }

    private void note(String written, int line) {
        String key = written.replace("\"", "");
        String setting = settingOf(key);
        refuseIfNoted(key, key, line);
        lines.put(key, line);
        // A list is given either whole or item by item.
        if (key.equals(setting)) {
            refuseIfNoted(setting + "[]", setting, line);
        } else {
            refuseIfNoted(setting, setting, line);
            lines.putIfAbsent(setting + "[]", line);
        }
    }

    private void refuseIfNoted(String key, String name, int line) {
        Integer first = lines.get(key);
        if (first != null) {
            // Any other name may be part of a password that has slipped onto a line of its own.
            boolean isSafeToShow = name.matches("(%[^.]+\\.)?(quarkus|bloomgate)(\\.[\\w.\\[\\]-]+)?");
            throw new Refusal(
                    "%s is given twice, on %s. Keep one. A list takes all its items in one place, with commas."
                            .formatted(
                                    isSafeToShow ? name : "A key",
                                    first == line ? "line " + line : "lines " + first + " and " + line));
        }
    }
}
