package io.bloomgate.sdk;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.reflect.ClassPath;
import java.io.IOException;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class ClasspathTest {
    @Test
    void theSdkBringsNoFrameworkAndNothingOfTheDaemon() throws IOException {
        Set<String> packages = ClassPath.from(Bloomgate.class.getClassLoader()).getAllClasses().stream()
                .map(ClassPath.ClassInfo::getPackageName)
                .collect(Collectors.toSet());

        assertThat(packages)
                .contains("io.lettuce.core", "io.bloomgate.format")
                .noneMatch(Pattern.compile(
                                "^(io\\.(quarkus|debezium|vertx|bloomgate\\.daemon)|org\\.(springframework|apache\\.kafka))")
                        .asPredicate());
    }
}
