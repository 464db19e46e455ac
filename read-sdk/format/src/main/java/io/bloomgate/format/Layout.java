package io.bloomgate.format;

import static com.google.common.base.Preconditions.checkArgument;

import java.util.regex.Pattern;

/** The names of one filter's keys and channels in Redis. */
public record Layout(String filter) {
    /** Kept in each partition's state, where {@code common.lua} checks it. */
    public static final int VERSION = 1;

    public static final int PARTITIONS = 64;

    /** The channel on which daemons check that their subscriptions are alive. */
    public static final String PULSE = "bloomgate:pulse";

    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9_.-]{1,64}");

    public Layout {
        checkName("filter", filter);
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

    /** The entry of a cache that has no filter. */
    public static String plainRow(String cache, KeyHash key) {
        return "bloomgate:cache:" + cache + ":" + key.hex();
    }

    public String state(int partition) {
        return inPartition(partition, "state");
    }

    public String unsettled(int partition) {
        return inPartition(partition, "unsettled");
    }

    public String segment(int partition, int segment) {
        return inPartition(partition, "bits:" + segment);
    }

    public String staged(int partition, long upload, int segment) {
        return inPartition(partition, "staged:" + Long.toHexString(upload) + ":" + segment);
    }

    public String row(KeyHash key) {
        return inPartition(key.partition(), "row:" + key.hex());
    }

    public String leader() {
        return ofFilter("leader");
    }

    public String owner() {
        return ofFilter("owner");
    }

    public String weights() {
        return ofFilter("weights");
    }

    /** The channel from readers to the daemon. */
    public String asks() {
        return ofFilter("asks");
    }

    /** The channel from the daemon to readers. */
    public String feed() {
        return ofFilter("feed");
    }

    private String inPartition(int partition, String name) {
        return "bloomgate:{" + filter + ":" + partition + "}:" + name;
    }

    private String ofFilter(String name) {
        return "bloomgate:{" + filter + "}:" + name;
    }
}
