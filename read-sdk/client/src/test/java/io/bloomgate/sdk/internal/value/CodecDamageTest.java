package io.bloomgate.sdk.internal.value;

import static io.bloomgate.sdk.internal.value.CodecChecks.BODY_START;
import static io.bloomgate.sdk.internal.value.CodecChecks.codec;
import static io.bloomgate.sdk.internal.value.CodecChecks.sealed;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.databind.annotation.JsonSerialize;
import com.sun.management.ThreadMXBean;
import io.bloomgate.sdk.Codec;
import java.lang.management.ManagementFactory;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.ByteBuffer;
import java.time.DayOfWeek;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Bytes in Redis that are damaged, or forged. */
@SuppressWarnings({"UnusedVariable", "UnnecessaryStringBuilder"}) // The fields are read by reflection.
class CodecDamageTest {
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private static final byte[] HUGE_LENGTH = HexFormat.of().parseHex("ffffffff03");

    static class Sample {
        Number number = 1L;
        List<Long> ids = List.of(1L, 2L);
        Sample self = this;
        Object[] others = {
            "short",
            "long text ".repeat(5),
            "\u00e9",
            new StringBuilder("\u00e9"),
            URI.create("a:\u00e9"),
            DayOfWeek.MONDAY,
            new byte[2],
            new char[2],
            new short[2],
            new int[2],
            new long[2],
            new float[2],
            new double[2],
            new boolean[2],
            new String[2],
            BigInteger.TWO,
            new BigDecimal("1.5"),
            BitSet.valueOf(new long[] {5}),
            ByteBuffer.allocate(2),
            Map.of(1, Set.of(2)),
            Locale.UK,
            InetAddress.getLoopbackAddress()
        };
    }

    private final Codec<Sample> codec = codec(Sample.class);

    @Test
    void anyDamagedOrMissingOrExtraByteIsAMiss() throws Exception {
        byte[] stored = codec.encode(new Sample());
        for (int at = 0; at < stored.length; at++) {
            byte[] damaged = stored.clone();
            damaged[at] ^= 1;
            byte[] cut = Arrays.copyOf(stored, at);
            for (byte[] bytes : List.of(damaged, at < BODY_START ? cut : sealed(cut))) {
                assertThatThrownBy(() -> codec.decode(bytes)).isInstanceOf(IllegalArgumentException.class);
            }
        }
        assertThatThrownBy(() -> codec.decode(sealed(Arrays.copyOf(stored, stored.length + 1))))
                .hasMessageContaining("left over");
    }

    @Test
    void forgedBytesTakeLittleMemoryAndPutNoOtherClassInAField() throws Exception {
        byte[] stored = codec.encode(new Sample());
        Random random = new Random(1);
        for (int at = BODY_START; at < stored.length; at++) {
            byte[] longer = Arrays.copyOf(stored, Math.max(stored.length, at + HUGE_LENGTH.length));
            System.arraycopy(HUGE_LENGTH, 0, longer, at, HUGE_LENGTH.length);
            assertHarmless(longer);
            for (int nth = 0; nth < 20; nth++) {
                byte[] changed = stored.clone();
                changed[at] = (byte) random.nextInt(nth % 2 == 0 ? 128 : 256);
                assertHarmless(changed);
            }
        }
    }

    private void assertHarmless(byte[] forged) throws Exception {
        long before = THREADS.getCurrentThreadAllocatedBytes();
        try {
            Sample read = codec.decode(sealed(forged));
            List<?> ids = read.ids == null ? List.of() : read.ids;
            assertThat(ids).allMatch(id -> id == null || id instanceof Long);
        } catch (IllegalArgumentException miss) {
            // What matters then is what it has cost.
        }
        assertThat(THREADS.getCurrentThreadAllocatedBytes() - before).isLessThan(32 << 20);
    }

    @Test
    void listsThatAreNestedWithoutEndAreAMiss() throws Exception {
        byte[] one = codec(List.class).encode(Collections.singletonList(null));
        int level = one.length - BODY_START - 1;
        ByteBuffer nested =
                ByteBuffer.allocate(BODY_START + 100_000 * level + 1).put(one, 0, BODY_START);
        IntStream.range(0, 100_000).forEach(nth -> nested.put(one, BODY_START, level));

        assertThatThrownBy(() -> codec(List.class).decode(sealed(nested.array())))
                .hasMessageContaining("Max depth");
    }

    @JsonTypeInfo(use = JsonTypeInfo.Id.CLASS)
    interface Named {}

    static class Trap implements Named {
        static {
            System.setProperty(CodecDamageTest.class.getName(), "initialised");
        }
    }

    /** Jackson writes it, since the address cannot be copied. */
    @JsonSerialize
    record Server(InetSocketAddress address, String padding, Named named) {}

    @Test
    void aClassThatJsonNamesIsNotLoaded() throws Exception {
        String forgery = "\",\"named\":{\"@class\":\"" + getClass().getName() + "$Trap\"}}";
        String end = "\",\"named\":null}";
        String padding = "x".repeat(forgery.length() - end.length());
        Codec<Server> servers = codec(Server.class);
        String stored = new String(
                servers.encode(new Server(InetSocketAddress.createUnresolved("db", 80), padding, null)), ISO_8859_1);
        assertThat(stored).endsWith(padding + end);

        assertThatThrownBy(() -> servers.decode(
                        sealed(stored.replace(padding + end, forgery).getBytes(ISO_8859_1))))
                .hasMessageContaining("Trap");
        assertThat(System.getProperty(getClass().getName())).isNull();
    }
}
