package io.bloomgate.e2e.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.testkit.Programs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Set;
import org.junit.jupiter.api.Test;

/**
 * Today's public API against the last release's. To accept a break, copy its line from the failure into the list for
 * its jar, and give the changelog an upgrade step. A line that is no break fails too.
 */
class PublicApiIT {
    private static final String ACCEPTED_SDK_BREAKS = """
            io.bloomgate.sdk.Bloomgate.checkForWrites() METHOD_REMOVED
            io.bloomgate.sdk.CallerLookup.getIfNear(java.util.function.Predicate) METHOD_ADDED_TO_INTERFACE
            io.bloomgate.sdk.CallerLookup.inSnapshot(java.time.Duration) METHOD_REMOVED
            io.bloomgate.sdk.CallerLookup.inSnapshotSince(long) METHOD_ADDED_TO_INTERFACE
            io.bloomgate.sdk.CallerLookup.usingOtherThreads() METHOD_ADDED_TO_INTERFACE
            io.bloomgate.sdk.CallerLookup.provesNoRowIf(java.util.function.Predicate) METHOD_ADDED_TO_INTERFACE
            io.bloomgate.sdk.CallerLookup.whenReady(java.util.function.Supplier) METHOD_ADDED_TO_INTERFACE
            io.bloomgate.sdk.CallerLookup.withinLoad() METHOD_ADDED_TO_INTERFACE
            io.bloomgate.sdk.Lookup.put(java.lang.Object) METHOD_ADDED_TO_INTERFACE
            io.bloomgate.sdk.Lookup.putIfAbsent(java.lang.Object) METHOD_ADDED_TO_INTERFACE
            """;

    private static final String ACCEPTED_STARTER_BREAKS = """
            io.bloomgate.spring.BloomgateProperties$Cache(java.lang.String, java.time.Duration, java.time.Duration, \
            java.time.Duration, java.time.Duration, boolean, java.time.Duration, boolean, java.lang.Class, \
            java.lang.Class, java.lang.String) CONSTRUCTOR_REMOVED
            """;

    @Test
    void theSdkHasOnlyTheAcceptedBreaks() throws IOException {
        assertThat(breaksOf("read-sdk/client", "bloomgate-sdk"))
                .containsExactlyInAnyOrderElementsOf(ACCEPTED_SDK_BREAKS.lines().toList());
    }

    @Test
    void theStarterHasOnlyTheAcceptedBreaks() throws IOException {
        assertThat(breaksOf("read-sdk/spring-boot-starter", "bloomgate-spring-boot-starter"))
                .containsExactlyInAnyOrderElementsOf(
                        ACCEPTED_STARTER_BREAKS.lines().toList());
    }

    @Test
    void theCheckFindsWhatAnotherJarLacks() throws IOException {
        Path sdk = Release.last().jar("read-sdk/client", "bloomgate-sdk");
        assertThat(ApiBreaks.between(sdk, todaysJar("read-sdk/format", "bloomgate-format")))
                .contains(
                        "io.bloomgate.sdk.Bloomgate CLASS_REMOVED",
                        "io.bloomgate.sdk.Bloomgate$Health.doubtedCaches() METHOD_REMOVED");
    }

    private static Set<String> breaksOf(String module, String artifact) throws IOException {
        return ApiBreaks.between(Release.last().jar(module, artifact), todaysJar(module, artifact));
    }

    private static Path todaysJar(String module, String artifact) {
        return Programs.inCheckout(
                "%s/target/%s-%s.jar".formatted(module, artifact, System.getProperty("bloomgate.version")));
    }
}
