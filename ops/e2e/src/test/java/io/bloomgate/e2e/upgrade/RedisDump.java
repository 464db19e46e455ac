package io.bloomgate.e2e.upgrade;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.bloomgate.testkit.RedisServer;
import io.lettuce.core.RedisClient;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.codec.StringCodec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.TreeSet;
import java.util.regex.Pattern;

/**
 * All of a Redis as text that can be read and compared. The first line is the time of the dump, in milliseconds. Each
 * further line is a command as a JSON array, with one character for each byte. Keys' TTLs are left out.
 */
final class RedisDump {
    private static final ObjectMapper JSON =
            JsonMapper.builder().enable(JsonWriteFeature.ESCAPE_NON_ASCII).build();
    private static final StringCodec BYTES = new StringCodec(ISO_8859_1);
    private static final Pattern TIME_IN_A_LABEL = Pattern.compile("(?<= )\\d{13}(?= |$)");

    private RedisDump() {}

    static void write(RedisServer server, Path file) throws IOException {
        List<String> lines = new ArrayList<>(List.of(String.valueOf(System.currentTimeMillis())));
        try (RedisClient client = RedisClient.create(server.url())) {
            RedisCommands<String, String> redis = client.connect(BYTES).sync();
            for (String key : new TreeSet<>(redis.keys("*"))) {
                // The leader's lease lapses within two seconds.
                if (!key.endsWith(":leader")) {
                    lines.add(JSON.writeValueAsString(commandThatSets(redis, key)));
                }
            }
        }
        Files.write(file, lines);
    }

    private static List<String> commandThatSets(RedisCommands<String, String> redis, String key) {
        List<String> command = new ArrayList<>();
        switch (redis.type(key)) {
            case "string" -> Collections.addAll(command, "SET", key, redis.get(key));
            case "hash" -> {
                Collections.addAll(command, "HSET", key);
                redis.hgetall(key).forEach((field, value) -> Collections.addAll(command, field, value));
            }
            case "zset" -> {
                Collections.addAll(command, "ZADD", key);
                redis.zrangeWithScores(key, 0, -1)
                        .forEach(member ->
                                Collections.addAll(command, String.valueOf(member.getScore()), member.getValue()));
            }
            default -> throw new IllegalStateException(key + " is of a type that the layout does not have");
        }
        return command;
    }

    /** The times in entries' labels move on by the dump's age, or all entries would have expired. */
    static void restore(Path file, RedisServer server) throws IOException {
        List<String> lines = Files.readAllLines(file);
        long age = System.currentTimeMillis() - Long.parseLong(lines.get(0));
        try (RedisClient client = RedisClient.create(server.url())) {
            RedisCommands<String, String> redis = client.connect(BYTES).sync();
            for (String line : lines.subList(1, lines.size())) {
                String[] command = JSON.readValue(line, String[].class);
                for (int field = 2; command[0].equals("HSET") && field < command.length; field += 2) {
                    if (command[field].startsWith("e:")) {
                        command[field + 1] = TIME_IN_A_LABEL
                                .matcher(command[field + 1])
                                .replaceAll(time -> String.valueOf(Long.parseLong(time.group()) + age));
                    }
                }
                redis.eval("redis.call(unpack(ARGV))", ScriptOutputType.VALUE, new String[0], command);
            }
        }
    }
}
