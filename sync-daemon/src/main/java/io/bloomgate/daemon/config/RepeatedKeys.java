package io.bloomgate.daemon.config;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.io.StringReader;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Queue;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/** Refuses a file that gives a setting twice, in any spelling. Both parsers would keep one value and say nothing. */
final class RepeatedKeys {
    private static final Pattern LIST_INDEX = Pattern.compile("\\[\\d+]$");

    /** Any other key may be a part of a password that has slipped onto a line of its own. */
    private static final Pattern SAFE_TO_SHOW = Pattern.compile("(%[^.]+\\.)?(quarkus|bloomgate)(\\.[\\w.\\[\\]-]+)?");

    /** The line on which each key was first given. */
    private final Map<String, Integer> keys = new HashMap<>();

    /** The line of each list's first item, where items are given as {@code key[0]}. */
    private final Map<String, Integer> lists = new HashMap<>();

    private final Set<String> problems = new LinkedHashSet<>();

    private RepeatedKeys() {}

    /** The setting that a key names, whatever its quotes and its index in a list. */
    static String settingOf(String key) {
        return LIST_INDEX.matcher(unquoted(key)).replaceFirst("");
    }

    static void refuseInProperties(String text) throws IOException {
        // Properties counts no lines, so each line is also parsed alone, to learn where a key stands.
        Map<String, Queue<Integer>> linesOfKey = new HashMap<>();
        List<String> lines = text.lines().toList();
        for (int index = 0; index < lines.size(); index++) {
            for (String key : keysOf(lines.get(index))) {
                linesOfKey.computeIfAbsent(key, unused -> new ArrayDeque<>()).add(index + 1);
            }
        }
        RepeatedKeys repeats = new RepeatedKeys();
        int line = 0;
        for (String key : keysOf(text)) {
            // A key that is itself broken across lines is taken to follow the one before.
            line = requireNonNullElse(
                    linesOfKey.getOrDefault(key, new ArrayDeque<>()).poll(), line + 1);
            repeats.add(key, line);
        }
        repeats.refuseAny();
    }

    /** In their order, with repeats. */
    private static List<String> keysOf(String properties) throws IOException {
        List<String> keys = new ArrayList<>();
        new Properties() {
            @Override
            public synchronized @Nullable Object put(Object key, Object value) {
                keys.add((String) key);
                return null;
            }
        }.load(new StringReader(properties));
        return keys;
    }

    /**
     * SnakeYAML's {@code allowDuplicateKeys} compares only the keys of one mapping. Its tree of nodes also shows a
     * dotted key beside a nested one, and a repeat in a further document.
     */
    static void refuseInYaml(String text) {
        RepeatedKeys repeats = new RepeatedKeys();
        for (Node document : new Yaml().composeAll(new StringReader(text))) {
            repeats.addYaml("", document, lineOf(document));
        }
        repeats.refuseAny();
    }

    private void addYaml(String path, Node value, int line) {
        // SnakeYAML marks a node in this way if an alias inside it names it.
        if (value.isTwoStepsConstruction()) {
            throw new Refusal("The YAML anchor on line " + lineOf(value) + " holds an alias of itself.");
        }
        if (!(value instanceof MappingNode mapping)) {
            if (!path.isEmpty()) {
                add(path, line);
            }
            return;
        }
        Map<String, Integer> siblings = new HashMap<>();
        for (NodeTuple entry : mapping.getValue()) {
            Node name = entry.getKeyNode();
            if (name.getTag().equals(Tag.MERGE)) {
                addMerged(path, entry.getValueNode());
            } else if (name instanceof ScalarNode scalar) {
                // The key ~ stands for the mapping's own path.
                String key =
                        name.getTag().equals(Tag.NULL) ? path : (path.isEmpty() ? "" : path + ".") + scalar.getValue();
                Integer first = siblings.putIfAbsent(key, lineOf(name));
                if (first == null) {
                    addYaml(key, entry.getValueNode(), lineOf(name));
                } else {
                    // Also for a section, since the second one replaces all of the first.
                    report(key, first, lineOf(name));
                }
            }
        }
    }

    /** What {@code <<} merges in is meant to be overridden, so it is compared only with itself. */
    private void addMerged(String path, Node merged) {
        for (Node each : merged instanceof SequenceNode several ? several.getValue() : List.of(merged)) {
            RepeatedKeys within = new RepeatedKeys();
            within.addYaml(path, each, lineOf(each));
            problems.addAll(within.problems);
        }
    }

    private static int lineOf(Node node) {
        return node.getStartMark().getLine() + 1;
    }

    private void add(String written, int line) {
        String key = unquoted(written);
        String setting = settingOf(key);
        Integer same = keys.putIfAbsent(key, line);
        if (same != null) {
            report(key, same, line);
        }
        // A list is given either whole or item by item.
        boolean isItem = !key.equals(setting);
        Integer otherForm = (isItem ? keys : lists).get(setting);
        if (otherForm != null) {
            report(setting, otherForm, line);
        }
        if (isItem) {
            lists.putIfAbsent(setting, line);
        }
    }

    private void report(String key, int first, int second) {
        problems.add("%s is given twice, on %s. Keep one. A list takes all its items in one place, with commas."
                .formatted(
                        SAFE_TO_SHOW.matcher(key).matches() ? key : "A key",
                        first == second ? "line " + first : "lines " + first + " and " + second));
    }

    private void refuseAny() {
        if (!problems.isEmpty()) {
            throw new Refusal(String.join("\n", problems));
        }
    }

    private static String unquoted(String key) {
        return key.replace("\"", "");
    }
}
