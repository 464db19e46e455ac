package io.bloomgate.spring;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.base.CaseFormat;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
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
        assertThat(Files.readString(Path.of("../../src-docs/spring.md")))
                .contains(Stream.concat(
                                names(BloomgateProperties.class).filter(name -> !name.equals("caches")),
                                names(BloomgateProperties.Cache.class).map(name -> "caches.NAME." + name))
                        .map(name -> "| `" + name + "` |")
                        .toList());
    }

    private static Stream<String> names(Class<?> settings) {
        return Stream.of(settings.getRecordComponents())
                .map(component -> CaseFormat.LOWER_CAMEL.to(CaseFormat.LOWER_HYPHEN, component.getName()));
    }
}
