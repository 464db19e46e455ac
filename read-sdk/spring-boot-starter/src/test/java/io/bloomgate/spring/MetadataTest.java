package io.bloomgate.spring;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.base.CaseFormat;
import com.google.common.io.Resources;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class MetadataTest {
    @Test
    void anIdeFindsADescriptionOfEverySetting() throws IOException {
        JsonNode properties = new ObjectMapper()
                .readTree(new File("target/classes/META-INF/spring-configuration-metadata.json"))
                .path("properties");

        assertThat(properties.findValuesAsText("name"))
                .containsAll(names(BloomgateProperties.class)
                        .map(name -> "bloomgate." + name)
                        .toList());
        assertThat(properties).allMatch(property -> property.hasNonNull("description"));
    }

    @Test
    void theManualListsEverySetting() throws IOException {
        assertThat(Files.readString(Path.of("../../src-docs/develop/spring.md")))
                .contains(Stream.concat(
                                names(BloomgateProperties.class).filter(name -> !name.equals("caches")),
                                names(BloomgateProperties.Cache.class).map(name -> "caches.NAME." + name))
                        .map(name -> "| `" + name + "` |")
                        .toList());
    }

    @Test
    void theManualSaysWhatBecomesOfEachOfSpringsCacheProperties() throws IOException {
        List<String> springs = new ArrayList<>();
        for (URL metadata : Collections.list(
                getClass().getClassLoader().getResources("META-INF/spring-configuration-metadata.json"))) {
            for (JsonNode property :
                    new ObjectMapper().readTree(Resources.toByteArray(metadata)).path("properties")) {
                String name = property.path("name").asText();
                if (name.startsWith("spring.cache.") && !property.has("deprecation")) {
                    springs.add("`" + name.substring("spring.cache.".length()) + "`");
                }
            }
        }

        assertThat(springs).contains("`type`", "`redis.key-prefix`");
        assertThat(Files.readString(Path.of("../../src-docs/develop/spring.md")))
                .contains(springs);
    }

    private static Stream<String> names(Class<?> settings) {
        return Stream.of(settings.getRecordComponents())
                .map(component -> CaseFormat.LOWER_CAMEL.to(CaseFormat.LOWER_HYPHEN, component.getName()));
    }
}
