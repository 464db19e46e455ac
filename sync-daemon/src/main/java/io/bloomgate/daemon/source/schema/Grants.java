package io.bloomgate.daemon.source.schema;

import com.google.common.base.Splitter;
import io.bloomgate.daemon.config.TablePattern;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The schemas on which an account has {@code SELECT}, read from {@code SHOW GRANTS}, which includes active roles. */
final class Grants {
    private static final Pattern ON_SCHEMAS = Pattern.compile(
            "(?<verb>GRANT|REVOKE) (?<privileges>[A-Z_, ]+) ON (?:\\*|`(?<schema>(?:[^`]|``)++)`)\\.\\* .*",
            Pattern.DOTALL);
    private static final Pattern LIKE_PART = Pattern.compile("\\\\?.", Pattern.DOTALL);

    private final List<String> granted = new ArrayList<>();
    private final List<String> revoked = new ArrayList<>();
    private final boolean ignoreCase;

    Grants(List<String> lines, boolean ignoreCase) {
        this.ignoreCase = ignoreCase;
        for (String line : lines) {
            Matcher grant = ON_SCHEMAS.matcher(line);
            if (grant.matches()
                    && Splitter.on(", ")
                            .splitToStream(grant.group("privileges"))
                            .anyMatch(privilege -> privilege.equals("SELECT") || privilege.equals("ALL PRIVILEGES"))) {
                String schema = grant.group("schema");
                (grant.group("verb").equals("GRANT") ? granted : revoked)
                        .add(schema == null ? "%" : schema.replace("``", "`"));
            }
        }
    }

    /** The schemas that MySQL's partial revokes take out of a global grant. */
    List<String> revoked() {
        return revoked;
    }

    /**
     * Returns true if one grant covers every schema that the wildcard could match, including those that do not exist
     * yet.
     */
    boolean cover(TablePattern.Name schemas) {
        return granted.stream().anyMatch(like -> covers(fold(like), fold(schemas.text())));
    }

    /** Returns the LIKE pattern of the narrowest grant that covers the wildcard. */
    static String narrowest(TablePattern.Name schemas) {
        return schemas.text().replaceAll("[\\\\_%]", "\\\\$0").replace('*', '%');
    }

    /** Matches the wildcard's text against the grant's LIKE pattern. Only {@code %} may match a star. */
    private static boolean covers(String like, String wildcard) {
        StringBuilder regex = new StringBuilder("(?s)");
        Matcher part = LIKE_PART.matcher(like);
        while (part.find()) {
            regex.append(
                    switch (part.group()) {
                        case "%" -> ".*";
                        case "_" -> "[^*]";
                        default -> "(?!\\*)" + Pattern.quote(part.group().replaceFirst("(?s)^\\\\(?=.)", ""));
                    });
        }
        return wildcard.matches(regex.toString());
    }

    private String fold(String name) {
        return ignoreCase ? name.toLowerCase(Locale.ROOT) : name;
    }
}
