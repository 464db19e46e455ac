package io.bloomgate.simulation;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.bloomgate.format.Reply;
import io.bloomgate.format.Script;
import io.bloomgate.format.ScriptCall;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.luaj.vm2.Globals;
import org.luaj.vm2.LuaString;
import org.luaj.vm2.LuaTable;
import org.luaj.vm2.LuaValue;
import org.luaj.vm2.Varargs;
import org.luaj.vm2.lib.VarArgFunction;
import org.luaj.vm2.lib.jse.JsePlatform;

/** The product's Lua scripts, compiled once, and run on a {@link Keyspace} as Redis would run them. */
final class LuaScripts {
    private final Globals globals = JsePlatform.standardGlobals();
    private final Map<Script, LuaValue> compiled = new EnumMap<>(Script.class);
    private Keyspace keyspace;

    LuaScripts(Function<Script, String> source) {
        // Redis has Lua 5.1, where this is a global.
        globals.set("unpack", globals.get("table").get("unpack"));
        LuaTable redis = new LuaTable();
        redis.set("call", new VarArgFunction() {
            @Override
            public Varargs invoke(Varargs arguments) {
                String[] words = new String[arguments.narg()];
                for (int i = 0; i < words.length; i++) {
                    LuaString word = arguments.checkstring(i + 1);
                    words[i] = new String(word.m_bytes, word.m_offset, word.m_length, ISO_8859_1);
                }
                return toLua(keyspace.call(words));
            }
        });
        globals.set("redis", redis);
        for (Script script : Script.values()) {
            compiled.put(script, globals.load(source.apply(script), script.name()));
        }
    }

    Reply run(ScriptCall call, Keyspace on) {
        keyspace = on;
        globals.set("KEYS", table(call.keys()));
        globals.set("ARGV", table(call.arguments()));
        LuaValue result = compiled.get(call.script()).call();
        List<byte[]> parts = new ArrayList<>();
        for (int i = 1; i <= result.length(); i++) {
            LuaString part = result.get(i).checkstring();
            parts.add(Arrays.copyOfRange(part.m_bytes, part.m_offset, part.m_offset + part.m_length));
        }
        return new Reply(parts);
    }

    private static LuaTable table(List<byte[]> strings) {
        LuaValue[] values = new LuaValue[strings.size()];
        Arrays.setAll(values, i -> LuaString.valueUsing(strings.get(i)));
        return LuaValue.listOf(values);
    }

    private static LuaValue toLua(Object reply) {
        if (reply instanceof String text) {
            return LuaString.valueUsing(text.getBytes(ISO_8859_1));
        }
        if (reply instanceof Long number) {
            return LuaValue.valueOf(number.doubleValue());
        }
        if (reply instanceof Object[] texts) {
            LuaValue[] values = new LuaValue[texts.length];
            Arrays.setAll(values, i -> toLua(texts[i]));
            return LuaValue.listOf(values);
        }
        return reply == null ? LuaValue.FALSE : LuaValue.NIL;
    }
}
