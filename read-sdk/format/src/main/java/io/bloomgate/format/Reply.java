package io.bloomgate.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;

/** What every script returns: a list of strings, the first of which names the outcome. */
public record Reply(List<byte[]> parts) {
    public String outcome() {
        return text(0);
    }

    public String text(int index) {
        return new String(parts.get(index), UTF_8);
    }

    public byte[] bytes(int index) {
        return parts.get(index);
    }
}
