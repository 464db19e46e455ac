package io.bloomgate.simulation;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;

/** The Redis commands that the scripts use. Strings hold one char for each byte, and a nil is a null. */
final class Keyspace {
    /** Of any type: a hash's fields, a sorted set's members and scores, or a string under {@link #WHOLE}. */
    private static final class Entry {
        final Map<String, String> fields = new HashMap<>();
        long expires = Long.MAX_VALUE;

        Entry copy() {
            Entry copy = new Entry();
            copy.fields.putAll(fields);
            copy.expires = expires;
            return copy;
        }
    }

    private static final String WHOLE = "";
    private static final Entry MISSING = new Entry();

    private final Clock clock;
    private final Map<String, Entry> entries = new HashMap<>();

    private BiConsumer<String, byte[]> published = (channel, message) -> {};

    /** Only another server, or one that has restarted, can be rolled back. */
    private int server;

    /** What {@code DBSIZE} says, which only decides whether a scan is worth it. */
    long size;

    Keyspace(Clock clock) {
        this.clock = clock;
    }

    void onPublish(BiConsumer<String, byte[]> listener) {
        published = listener;
    }

    List<String> keys() {
        return entries.keySet().stream().sorted().toList();
    }

    void flush() {
        entries.clear();
    }

    /** Returns what puts the keys with this prefix back as they are now. */
    Runnable snapshot(String prefix) {
        Map<String, Entry> saved = new TreeMap<>();
        entries.forEach((key, entry) -> {
            if (key.startsWith(prefix)) {
                saved.put(key, entry.copy());
            }
        });
        return () -> {
            entries.keySet().removeIf(key -> key.startsWith(prefix));
            entries.putAll(saved);
            server++;
        };
    }

    Object call(String... words) {
        if (words[0].equals("TIME")) {
            return new String[] {Long.toString(now() / 1000), Long.toString(now() % 1000 * 1000)};
        }
        if (words[0].equals("INFO")) {
            return "master_replid:%08x\r\n".formatted(server);
        }
        if (words[0].equals("DBSIZE")) {
            return size;
        }
        if (words[0].equals("SCAN")) {
            return scan(Integer.parseInt(words[1]), words[3]);
        }
        String key = words[1];
        Entry entry = live(key);
        return switch (words[0]) {
            case "GET" -> entry.fields.get(WHOLE);
            case "HGET", "ZSCORE" -> entry.fields.get(words[2]);
            case "HLEN", "ZCARD" -> (long) entry.fields.size();
            case "HKEYS" -> entry.fields.keySet().stream().sorted().toArray(String[]::new);
            case "PUBLISH" -> {
                published.accept(key, words[2].getBytes(ISO_8859_1));
                yield 0L;
            }
            case "HMGET" ->
                Arrays.stream(words, 2, words.length).map(entry.fields::get).toArray(String[]::new);
            case "MGET" ->
                Arrays.stream(words, 1, words.length)
                        .map(each -> live(each).fields.get(WHOLE))
                        .toArray(String[]::new);
            case "EXISTS", "TOUCH" ->
                Arrays.stream(words, 1, words.length)
                        .filter(each -> live(each) != MISSING)
                        .count();
            case "PTTL" -> entry == MISSING ? -2 : entry.expires == Long.MAX_VALUE ? -1 : entry.expires - now();
            case "GETBIT" -> bit(entry.fields.getOrDefault(WHOLE, ""), Integer.parseInt(words[2]));
            default -> {
                change(key, entry, words);
                // No script reads the reply to a write.
                yield Void.TYPE;
            }
        };
    }

    /** There are two pages, and each server divides its keys between them in its own way. */
    private Object[] scan(int cursor, String pattern) {
        String regex = Pattern.quote(pattern).replace("*", "\\E.*\\Q");
        String[] page = keys().stream()
                .filter(key -> Math.floorMod(key.hashCode() + server, 2) == cursor)
                .filter(key -> key.matches(regex) && live(key) != MISSING)
                .toArray(String[]::new);
        return new Object[] {cursor == 0 ? "1" : "0", page};
    }

    private static long bit(String bytes, int offset) {
        return offset / 8 < bytes.length() && (bytes.charAt(offset / 8) & (0x80 >> (offset % 8))) != 0 ? 1 : 0;
    }

    private void change(String key, Entry entry, String[] words) {
        switch (words[0]) {
            case "SET" -> {
                entries.remove(key);
                created(key).fields.put(WHOLE, words[2]);
                created(key).expires = words.length > 3 ? now() + Long.parseLong(words[4]) : Long.MAX_VALUE;
            }
            case "SETBIT" -> {
                StringBuilder bits = new StringBuilder(entry.fields.getOrDefault(WHOLE, ""));
                int bit = Integer.parseInt(words[2]);
                bits.setLength(Math.max(bits.length(), bit / 8 + 1));
                bits.setCharAt(bit / 8, (char) (bits.charAt(bit / 8) | (0x80 >> (bit % 8))));
                created(key).fields.put(WHOLE, bits.toString());
            }
            case "HSET" -> {
                for (int i = 2; i < words.length; i += 2) {
                    created(key).fields.put(words[i], words[i + 1]);
                }
            }
            case "ZADD" -> {
                for (int i = 2; i < words.length; i += 2) {
                    created(key).fields.put(words[i + 1], words[i]);
                }
            }
            case "HDEL", "ZREM" -> {
                for (int i = 2; i < words.length; i++) {
                    entry.fields.remove(words[i]);
                }
            }
            case "ZREMRANGEBYSCORE" -> entry.fields.values().removeIf(score -> isWithin(score, words[2], words[3]));
            case "DEL", "UNLINK" -> {
                for (int i = 1; i < words.length; i++) {
                    entries.remove(words[i]);
                }
            }
            case "RENAME" -> entries.put(words[2], entries.remove(key));
            // On a key that does not exist, these two make an empty entry, which is none.
            case "PEXPIRE" -> created(key).expires = now() + Long.parseLong(words[2]);
            case "PERSIST" -> created(key).expires = Long.MAX_VALUE;
            default -> throw new AssertionError("The model of Redis lacks " + words[0]);
        }
    }

    private static boolean isWithin(String score, String min, String max) {
        return (min.startsWith("(") ? number(score) > number(min.substring(1)) : number(score) >= number(min))
                && (max.startsWith("(") ? number(score) < number(max.substring(1)) : number(score) <= number(max));
    }

    private static long number(String score) {
        return switch (score) {
            case "-inf" -> Long.MIN_VALUE;
            case "+inf" -> Long.MAX_VALUE;
            default -> Long.parseLong(score);
        };
    }

    private Entry live(String key) {
        Entry entry = entries.get(key);
        if (entry != null && (entry.fields.isEmpty() || entry.expires < now())) {
            entries.remove(key);
            return MISSING;
        }
        return entry == null ? MISSING : entry;
    }

    private Entry created(String key) {
        return entries.computeIfAbsent(key, unused -> new Entry());
    }

    private long now() {
        return clock.nanos() / Clock.NANOS_PER_MILLI;
    }
}
