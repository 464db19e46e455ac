package io.bloomgate.daemon.config;

import java.io.StringReader;
import java.io.StringWriter;
import org.yaml.snakeyaml.DumperOptions;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.constructor.SafeConstructor;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeId;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.representer.Representer;
import org.yaml.snakeyaml.resolver.Resolver;

/** YAML takes words such as {@code off} and {@code yes} for booleans, so {@code mode: off} would arrive as "false". */
final class YamlWords {
    private YamlWords() {}

    /** The same documents, with each such word in quotes. */
    static String quoted(String text) {
        Resolver withoutBooleans = new Resolver() {
            @Override
            public Tag resolve(NodeId kind, String value, boolean implicit) {
                Tag tag = super.resolve(kind, value, implicit);
                return tag.equals(Tag.BOOL) ? Tag.STR : tag;
            }
        };
        DumperOptions options = new DumperOptions();
        options.setExplicitStart(true);
        Yaml reader =
                new Yaml(new SafeConstructor(new LoaderOptions()), new Representer(options), options, withoutBooleans);
        StringWriter written = new StringWriter();
        for (Node document : reader.composeAll(new StringReader(text))) {
            new Yaml(options).serialize(document, written);
        }
        return written.toString();
    }
}
