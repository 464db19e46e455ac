package io.bloomgate.sdk.internal.value;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.bloomgate.sdk.Codec;
import java.io.IOException;
import java.lang.reflect.Type;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32C;
import javax.tools.ToolProvider;

/** What the tests of the default codec share. Each codec that is made here knows what a new process would. */
final class CodecChecks {
    static final String CLASS_PATH = System.getProperty("java.class.path");
    static final int BODY_START = 8;

    private CodecChecks() {}

    static <V> Codec<V> codec(Type type) {
        return new DefaultCodec<>(type, null);
    }

    /** As another process reads it. */
    static <V> V elsewhere(Type type, V value) throws Exception {
        return CodecChecks.<V>codec(type).decode(codec(type).encode(value));
    }

    static <V> V elsewhere(V value) throws Exception {
        return elsewhere(value.getClass(), value);
    }

    /** As the process that loaded it reads it. */
    static <V> V here(Type type, V value) throws Exception {
        Codec<V> codec = codec(type);
        return codec.decode(codec.encode(value));
    }

    static void assertRefusedAtLoad(Type type, Object value, String... words) {
        Codec<Object> codec = codec(type);
        assertThatThrownBy(() -> codec.encode(value)).hasMessageContainingAll(words);
    }

    static void assertMiss(Type type, byte[] bytes) {
        Codec<Object> codec = codec(type);
        assertThatThrownBy(() -> codec.decode(bytes)).isInstanceOf(Exception.class);
    }

    /** Corrects the checksum, as somebody would who forges a value. */
    static byte[] sealed(byte[] bytes) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, BODY_START, bytes.length - BODY_START);
        return ByteBuffer.wrap(bytes.clone())
                .putInt(Integer.BYTES, (int) crc.getValue())
                .array();
    }

    /** Compiles sources, given by file name, into a new folder of the scratch folder. */
    static Path javac(Path scratch, Map<String, String> sources, String... options) throws IOException {
        Path folder = Files.createTempDirectory(scratch, "java");
        List<String> arguments = new ArrayList<>(List.of(options));
        arguments.addAll(List.of("-d", folder.toString()));
        for (Map.Entry<String, String> source : sources.entrySet()) {
            arguments.add(Files.writeString(folder.resolve(source.getKey()), source.getValue())
                    .toString());
        }
        assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments.toArray(String[]::new)))
                .isZero();
        return folder;
    }

    static URLClassLoader loaderOf(Path folder) throws IOException {
        return new URLClassLoader(new URL[] {folder.toUri().toURL()}, CodecChecks.class.getClassLoader());
    }

    /** The result of a static method with no arguments. */
    static Object call(ClassLoader loader, String type, String method) throws ReflectiveOperationException {
        return loader.loadClass(type).getMethod(method).invoke(null);
    }
}
