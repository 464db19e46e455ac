package io.bloomgate.format;

import static com.google.common.base.Preconditions.checkArgument;

import java.time.Duration;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * The names of one filter's keys and channels in Redis.
 *
 * @param prefix the first part of every name, which tells deployments apart
 */
public record Layout(String prefix, String filter) {
    /** The layout's version. Each partition's state holds it, and {@code common.lua} checks it. */
    public static final int VERSION = 1;

    public static final int PARTITIONS = 64;

    public static final String DEFAULT_PREFIX = "bloomgate";

    /** How long Redis remembers a change after it became visible, so that a load from an older snapshot is noticed. */
    public static final Duration CHANGES_REMEMBERED = Duration.ofSeconds(10);

    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9_.-]{1,64}");

    private static final Pattern PREFIX = Pattern.compile("[A-Za-z0-9_.:-]{0,63}[A-Za-z0-9_.-]:?");

    private static final Pattern UNKNOWN_VERSION =
            Pattern.compile("Redis holds Bloomgate layout \\S{1,20}, and this version knows only layout \\d+");

    public Layout {
        prefix = checkPrefix(prefix);
        checkName("filter", filter);
    }

    public Layout(String filter) {
        this(DEFAULT_PREFIX, filter);
    }

    /** Returns the prefix without any final colon. Braces are refused, since they would change a key's hash tag. */
    public static String checkPrefix(String prefix) {
        checkArgument(
                PREFIX.matcher(prefix).matches(),
                "The key prefix '%s' is not allowed: use 1 to 64 letters, digits, '_', '.', '-' or ':'.",
                prefix);
        return prefix.endsWith(":") ? prefix.substring(0, prefix.length() - 1) : prefix;
    }

    /** The message with which {@code common.lua} refuses another layout, if this Redis error contains it. */
    public static Optional<String> unknownVersionIn(String error) {
        return UNKNOWN_VERSION.matcher(error).results().findFirst().map(MatchResult::group);
    }

    /** Names go into Redis keys, so they hold none of the characters that delimit a key's parts. */
    public static String checkName(String kind, String name) {
        checkArgument(
                NAME.matcher(name).matches(),
                "The %s name '%s' is not allowed: use 1 to 64 letters, digits, '_', '.' or '-'.",
                kind,
                name);
        return name;
    }

    /** The Redis key of a row, in a cache that has no filter. */
    public static String plainRow(String prefix, String cache, KeyHash key) {
        return prefix + ":cache:" + cache + ":" + key.hex();
    }

    /** Matches every {@link #plainRow} of the cache, and no other key. */
    public static String plainRowsPattern(String prefix, String cache) {
        return prefix + ":cache:" + cache + ":"
                + "[0-9a-f]".repeat(new KeyHash(0, 0).hex().length());
    }

    /** Holds the time at which a cache with no filter last invalidated a key of the partition. */
    public static String plainState(String prefix, String cache, int partition) {
        return prefix + ":cache:" + cache + ":state:" + partition;
    }

    /**
     * Holds the mark of the last announcement, and the readers' leases. On a Cluster, its hash tag puts it on one node
     * with the two channels below. No cache's or filter's name has a colon, so none clashes with it.
     */
    public static String marks(String prefix) {
        return prefix + ":cache:{:marks}";
    }

    /** The channel on which daemons hear of announcements, and of readers' confirmations. */
    public static String announcements(String prefix) {
        return prefix + ":{:marks}:asks";
    }

    /** The channel on which readers and writers hear of the daemons' rounds. */
    public static String rounds(String prefix) {
        return prefix + ":{:marks}:feed";
    }

    /** The channel on which daemons check that their subscriptions are alive. */
    public static String pulse(String prefix) {
        return prefix + ":pulse";
    }

    public String state(int partition) {
        return inPartition(partition, "state");
    }

    public String unsettled(int partition) {
        return inPartition(partition, "unsettled");
    }

    /** Holds the partition's stamp while the daemon has nothing to write, so that one command can read many. */
    public String rested(int partition) {
        return inPartition(partition, "rested");
    }

    public String segment(int partition, int segment) {
        return inPartition(partition, "bits:" + segment);
    }

    public String staged(int partition, long upload, int segment) {
        return inPartition(partition, "staged:" + Long.toHexString(upload) + ":" + segment);
    }

    public String row(KeyHash key) {
        return prefix + ":{" + filter + ":" + key.partition() + "}:row:" + key.hex();
    }

    /** A row name in this partition that no real key has. */
    public String unusedRow(int partition) {
        return inPartition(partition, "row:");
    }

    public String leader() {
        return ofFilter("leader");
    }

    public String owner() {
        return ofFilter("owner");
    }

    /** Holds the weights of the key's {@code nth} collation, counted from zero. */
    public String weights(int nth) {
        return ofFilter(nth == 0 ? "weights" : "weights:" + nth);
    }

    /** The channel from readers to the daemon. */
    public String asks() {
        return ofFilter("asks");
    }

    /** The channel from the daemon to readers. */
    public String feed() {
        return ofFilter("feed");
    }

    /** Matches every key of this filter, and no other. Neither prefix nor name can contain a wildcard. */
    public String keysPattern() {
        return prefix + ":{" + filter + "[:}]*";
    }

    public String rowsPattern() {
        return prefix + ":{" + filter + ":*}:row:*";
    }

    private String inPartition(int partition, String name) {
        return prefix + ":{" + filter + ":" + partition + "}:" + name;
    }

    private String ofFilter(String name) {
        return prefix + ":{" + filter + "}:" + name;
    }
}
