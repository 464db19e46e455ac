package io.bloomgate.e2e.deployment;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import com.google.common.collect.MoreCollectors;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.util.regex.Pattern;

/** Takes accounts and settings from the text of the manual's security page, so that what it says is what is tested. */
final class Manual {
    private static final Pattern CODE_BLOCK = Pattern.compile("(?s)```\\w*\n(.*?)```");
    private static final String PAGE = read("src-docs/operate/security.md");

    private Manual() {}

    /** Replaces the test kit's account, which may read every schema. */
    static void createAccount(Database database, String password) {
        database.execute("DROP USER " + Database.USER);
        run(database, block("CREATE USER").replace("DATABASE_PASSWORD", password));
    }

    static void run(Database database, String script) {
        database.execute(Splitter.on(';')
                .trimResults()
                .omitEmptyStrings()
                .splitToStream(script)
                .toArray(String[]::new));
    }

    /** The JDBC URL's options for a trust store and a client certificate. */
    static String storeOptions() {
        return block("trustCertificateKeyStoreUrl")
                .lines()
                .filter(line -> line.contains("KeyStore"))
                .map(line -> line.replaceAll("[\\s&\\\\]", ""))
                .collect(joining("&"));
    }

    /** The commands that create the users PREFIX and PREFIX-reader. */
    static String redisUsers(String prefix, String daemonPassword, String readerPassword) {
        return (block("DAEMON_PASSWORD") + block("READER_PASSWORD"))
                .replace("bloomgate", prefix)
                .replace("DAEMON_PASSWORD", daemonPassword)
                .replace("READER_PASSWORD", readerPassword);
    }

    /** The one block of code that holds this text. */
    static String block(String text) {
        return CODE_BLOCK
                .matcher(PAGE)
                .results()
                .map(block -> block.group(1))
                .filter(block -> block.contains(text))
                .collect(MoreCollectors.onlyElement());
    }

    static String read(String pathInCheckout) {
        try {
            return Files.readString(Programs.inCheckout(pathInCheckout));
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }
}
