package io.bloomgate.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.List;

/** A script with its keys and arguments. */
public final class ScriptCall {
    private final Script script;
    private final List<byte[]> keys = new ArrayList<>();
    private final List<byte[]> arguments = new ArrayList<>();

    public ScriptCall(Script script) {
        this.script = script;
    }

    public ScriptCall key(String key) {
        keys.add(key.getBytes(UTF_8));
        return this;
    }

    public ScriptCall arg(byte[] argument) {
        arguments.add(argument);
        return this;
    }

    public ScriptCall arg(String argument) {
        return arg(argument.getBytes(UTF_8));
    }

    public ScriptCall arg(long argument) {
        return arg(Long.toString(argument));
    }

    public ScriptCall arg(boolean argument) {
        return arg(argument ? "1" : "");
    }

    /** Appends the offsets of the key's bits. */
    public ScriptCall bits(Shape shape, KeyHash key) {
        for (int nth = 0; nth < shape.hashes(); nth++) {
            arg(shape.bit(key, nth));
        }
        return this;
    }

    public Script script() {
        return script;
    }

    public List<byte[]> keys() {
        return keys;
    }

    public List<byte[]> arguments() {
        return arguments;
    }
}
