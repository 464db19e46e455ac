package io.bloomgate.daemon.source.server;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableRangeSet;
import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import java.math.BigInteger;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A set of GTIDs, in MySQL's or MariaDB's notation. For each server of origin, it holds the transactions' numbers. */
public record Gtids(Map<String, RangeSet<BigInteger>> byOrigin) {
    public static final Gtids NONE = new Gtids(Map.of());

    /**
     * MariaDB's {@code domain-server-sequence}, which stands for all of that server's transactions up to that number.
     */
    private static final Pattern MARIADB = Pattern.compile("(\\d+-\\d+)-(\\d+)");

    /** An interval after a UUID or a tag on MySQL. {@code gtid_owned} appends the id of a thread. */
    private static final Pattern INTERVAL = Pattern.compile("(\\d+)(?:-(\\d+))?(?:#\\d+)?");

    /** Returns the union of these lists. */
    public static Gtids parse(String... lists) {
        Map<String, RangeSet<BigInteger>> all = new HashMap<>();
        for (String item : Splitter.on(',').split(CharMatcher.whitespace().removeFrom(String.join(",", lists)))) {
            Matcher last = MARIADB.matcher(item);
            if (last.matches()) {
                add(all, last.group(1), "0", last.group(2));
            }
            List<String> parts = Splitter.on(':').splitToList(item);
            String origin = parts.get(0);
            for (String part : parts.subList(1, parts.size())) {
                Matcher interval = INTERVAL.matcher(part);
                if (interval.matches()) {
                    add(all, origin, interval.group(1), interval.group(interval.group(2) == null ? 1 : 2));
                } else {
                    origin = parts.get(0) + ":" + part;
                }
            }
        }
        return new Gtids(all);
    }

    private static void add(Map<String, RangeSet<BigInteger>> all, String origin, String first, String last) {
        all.computeIfAbsent(origin, unused -> TreeRangeSet.create())
                .add(Range.closedOpen(new BigInteger(first), new BigInteger(last).add(BigInteger.ONE)));
    }

    boolean isEmpty() {
        return byOrigin.isEmpty();
    }

    public boolean holds(Gtids other) {
        return other.byOrigin.entrySet().stream()
                .allMatch(origin -> byOrigin.getOrDefault(origin.getKey(), ImmutableRangeSet.of())
                        .enclosesAll(origin.getValue()));
    }
}
