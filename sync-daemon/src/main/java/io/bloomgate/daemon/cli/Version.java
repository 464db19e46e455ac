package io.bloomgate.daemon.cli;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Properties;
import picocli.CommandLine.IVersionProvider;

/** The version that Maven recorded in the jar. */
final class Version implements IVersionProvider {
    private static final String RECORD = "/META-INF/maven/io.bloomgate/bloomgate-daemon/pom.properties";

    @Override
    public String[] getVersion() {
        return new String[] {"bloomgate " + number()};
    }

    static String number() {
        Properties recorded = new Properties();
        try (InputStream record = Version.class.getResourceAsStream(RECORD)) {
            if (record != null) {
                recorded.load(record);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return recorded.getProperty("version", "unknown");
    }
}
