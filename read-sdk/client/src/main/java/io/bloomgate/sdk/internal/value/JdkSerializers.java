package io.bloomgate.sdk.internal.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.esotericsoftware.kryo.kryo5.Kryo;
import com.esotericsoftware.kryo.kryo5.Serializer;
import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import com.esotericsoftware.kryo.kryo5.serializers.DefaultSerializers;
import com.esotericsoftware.kryo.kryo5.serializers.TimeSerializers;
import com.google.common.base.Strings;
import io.bloomgate.sdk.internal.value.DeclaredType.Binding;
import java.io.File;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.URI;
import java.net.URL;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.MonthDay;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.Period;
import java.time.Year;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.Currency;
import java.util.Date;
import java.util.GregorianCalendar;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.TimeZone;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The JDK's classes that hold no other value. Most have Kryo's serializer, and the rest are those that it lacks or
 * would not bring back equal. A class's place in the list is its tag in Redis.
 */
@SuppressWarnings({"JavaUtilDate", "JdkObsolete"}) // Applications have such fields.
final class JdkSerializers {
    private static final int FIRST_TAG = 2;
    /** Kryo copies text a character at a time, and the JDK is much faster at more than this. */
    private static final int SHORT_TEXT_CHARS = 32;

    private static final Kryo KRYO = new Kryo();
    private static final List<Binding> ALL = new ArrayList<>();

    private interface Reader<S, T> {
        T read(S source) throws Exception;
    }

    static {
        kryos(Boolean.class, Byte.class, Short.class, Character.class, Integer.class, Long.class, Float.class);
        kryos(Double.class, OptionalInt.class, OptionalLong.class, OptionalDouble.class, Currency.class);
        kryos(Instant.class, LocalDate.class, LocalTime.class, LocalDateTime.class, OffsetDateTime.class);
        kryos(OffsetTime.class, Duration.class, Period.class, Year.class, YearMonth.class, MonthDay.class);
        kryos(ZoneId.class, ZoneOffset.class, Charset.class, URL.class, UUID.class, URI.class, Pattern.class);
        kryos(AtomicBoolean.class, AtomicInteger.class, AtomicLong.class);
        kryosWithLength(byte[].class, char[].class, short[].class, int[].class, long[].class, float[].class);
        kryosWithLength(double[].class, boolean[].class, BigInteger.class, BigDecimal.class, BitSet.class);
        add(String.class, JdkSerializers::writeText, JdkSerializers::readText);
        add(Date.class, (out, date) -> out.writeLong(date.getTime()), in -> new Date(in.readLong()));
        add(ZonedDateTime.class, JdkSerializers::writeZoned, JdkSerializers::readZoned);
        add(ByteBuffer.class, JdkSerializers::writeBuffer, in -> ByteBuffer.wrap(readBytes(in)));
        add(Object.class, (out, lock) -> {}, in -> new Object());
        text(StringBuilder.class, StringBuilder::new);
        text(StringBuffer.class, StringBuffer::new);
        text(File.class, File::new);
        checked(Path.class, (out, path) -> out.writeString(path.toString()), in -> Path.of(in.readString()));
        checked(Locale.class, JdkSerializers::writeLocale, JdkSerializers::readLocale);
        checked(TimeZone.class, kryosWriter(TimeZone.class), kryosReader(TimeZone.class));
        checked(GregorianCalendar.class, JdkSerializers::writeCalendar, JdkSerializers::readCalendar);
        Stream.of(Inet4Address.class, Inet6Address.class).forEach(JdkSerializers::address);
        Stream.of(String.CASE_INSENSITIVE_ORDER, Comparator.reverseOrder(), Comparator.naturalOrder())
                .forEach(JdkSerializers::constant);
        // An application on the module path may run without it.
        if (ModuleLayer.boot().findModule("java.sql").isPresent()) {
            kryos(java.sql.Date.class, Time.class, Timestamp.class);
        }
    }

    private JdkSerializers() {}

    static List<Binding> all() {
        return ALL;
    }

    /** The class's own entry, or that of an abstract class of the JDK. An application's subclass may hold more. */
    static Optional<Binding> of(Class<?> actual) {
        Stream<Binding> inherited = ALL.stream()
                .filter(each -> Classes.isOfJdk(actual)
                        && Classes.isAbstract(each.type())
                        && each.type().isAssignableFrom(actual));
        return Stream.concat(ALL.stream().filter(each -> each.type() == actual), inherited)
                .findFirst();
    }

    static boolean fitsUtf8(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (Character.isSurrogate(text.charAt(i)) && Character.isBmpCodePoint(text.codePointAt(i++))) {
                return false;
            }
        }
        return true;
    }

    @SuppressWarnings("unchecked") // A serializer is given only values of its class.
    private static Serializer<Object> kryosOwn(Class<?> type) {
        Map<Class<?>, Serializer<?>> notByDefault = Map.of(
                UUID.class, new DefaultSerializers.UUIDSerializer(),
                URI.class, new DefaultSerializers.URISerializer(),
                Pattern.class, new DefaultSerializers.PatternSerializer(),
                AtomicBoolean.class, new DefaultSerializers.AtomicBooleanSerializer(),
                AtomicInteger.class, new DefaultSerializers.AtomicIntegerSerializer(),
                AtomicLong.class, new DefaultSerializers.AtomicLongSerializer());
        Serializer<?> chosen = type.getName().equals("java.sql.Timestamp")
                ? new DefaultSerializers.TimestampSerializer()
                : notByDefault.get(type);
        return chosen == null ? KRYO.register(type).getSerializer() : (Serializer<Object>) chosen;
    }

    private static void kryos(Class<?>... types) {
        Stream.of(types).forEach(type -> ALL.add(new Binding(FIRST_TAG + ALL.size(), type, kryosOwn(type))));
    }

    private static void kryosWithLength(Class<?>... types) {
        Stream.of(types).forEach(JdkSerializers::withLength);
    }

    private static <T> void withLength(Class<T> type) {
        Reader<Input, T> reader = kryosReader(type);
        add(type, kryosWriter(type), in -> {
            BoundedInput.peekLength(in, /* flagged= */ false);
            return reader.read(in);
        });
    }

    private static <T> BiConsumer<Output, T> kryosWriter(Class<T> type) {
        Serializer<Object> serializer = kryosOwn(type);
        return (out, value) -> serializer.write(KRYO, out, value);
    }

    private static <T> Reader<Input, T> kryosReader(Class<T> type) {
        Serializer<Object> serializer = kryosOwn(type);
        return in -> type.cast(serializer.read(KRYO, in, type));
    }

    private static <T> void add(Class<T> type, BiConsumer<Output, T> writer, Reader<Input, T> reader) {
        ALL.add(new Binding(FIRST_TAG + ALL.size(), type, new Serializer<>() {
            @Override
            public void write(Kryo kryo, Output out, Object value) {
                writer.accept(out, type.cast(value));
            }

            @Override
            public Object read(Kryo kryo, Input in, Class<?> same) {
                try {
                    return reader.read(in);
                } catch (Exception e) {
                    throw Refusal.of(e);
                }
            }
        }));
    }

    private static <T> void text(Class<T> type, Function<String, T> parse) {
        add(type, (out, value) -> out.writeString(value.toString()), in -> parse.apply(in.readString()));
    }

    @SuppressWarnings("unchecked") // It is the only instance of its class.
    private static <T> void constant(T instance) {
        add((Class<T>) instance.getClass(), (out, same) -> {}, in -> instance);
    }

    /** For a class of which some rare values hold more than is written, such as a time zone with rules of its own. */
    private static <T> void checked(Class<T> type, BiConsumer<Output, T> writer, Reader<Input, T> reader) {
        BiConsumer<Output, T> checkedWriter = (out, value) -> {
            int start = out.position();
            writer.accept(out, value);
            try {
                Object copy = reader.read(new Input(out.getBuffer(), start, out.position() - start));
                Refusal.unless(value.equals(copy), "would not come back equal");
            } catch (Exception e) {
                throw Refusal.of(e);
            }
        };
        add(type, checkedWriter, reader);
    }

    private static <T extends InetAddress> void address(Class<T> version) {
        BiConsumer<Output, T> writer = (out, address) -> {
            // Unlike getHostName, this asks no name server.
            out.writeString(address.toString().substring(0, address.toString().lastIndexOf('/')));
            writeBytes(out, address.getAddress());
        };
        add(
                version,
                writer,
                in -> version.cast(InetAddress.getByAddress(Strings.emptyToNull(in.readString()), readBytes(in))));
    }

    private static void writeBytes(Output out, byte[] bytes) {
        out.writeVarInt(bytes.length, true);
        out.writeBytes(bytes);
    }

    private static byte[] readBytes(Input in) {
        return in.readBytes(BoundedInput.readLength(in));
    }

    private static void writeBuffer(Output out, ByteBuffer buffer) {
        writeBytes(
                out,
                ByteBuffer.allocate(buffer.remaining()).put(buffer.duplicate()).array());
    }

    /** As UTF-8 after its length, or in Kryo's form after a zero. */
    private static void writeText(Output out, String text) {
        if (text.length() > SHORT_TEXT_CHARS && fitsUtf8(text)) {
            writeBytes(out, text.getBytes(UTF_8));
        } else {
            out.writeByte(0);
            out.writeString(text);
        }
    }

    private static String readText(Input in) {
        int length = BoundedInput.readLength(in);
        in.skip(length);
        return length == 0 ? in.readString() : new String(in.getBuffer(), in.position() - length, length, UTF_8);
    }

    /** Kryo leaves out the offset, which tells the two halves of a repeated hour apart. */
    private static void writeZoned(Output out, ZonedDateTime time) {
        new TimeSerializers.OffsetDateTimeSerializer().write(KRYO, out, time.toOffsetDateTime());
        out.writeString(time.getZone().getId());
    }

    private static ZonedDateTime readZoned(Input in) {
        OffsetDateTime time = new TimeSerializers.OffsetDateTimeSerializer().read(KRYO, in, OffsetDateTime.class);
        return ZonedDateTime.ofStrict(time.toLocalDateTime(), time.getOffset(), ZoneId.of(in.readString()));
    }

    /** Kryo would make the calendar of the reader's locale, which may not be the Gregorian one. */
    private static void writeCalendar(Output out, GregorianCalendar calendar) {
        out.writeString(calendar.getTimeZone().getID());
        out.writeLong(calendar.getGregorianChange().getTime());
        out.writeLong(calendar.getTimeInMillis());
        out.writeBoolean(calendar.isLenient());
        out.writeByte(calendar.getFirstDayOfWeek());
        out.writeByte(calendar.getMinimalDaysInFirstWeek());
    }

    private static GregorianCalendar readCalendar(Input in) {
        GregorianCalendar calendar = new GregorianCalendar(TimeZone.getTimeZone(in.readString()));
        calendar.setGregorianChange(new Date(in.readLong()));
        calendar.setTimeInMillis(in.readLong());
        calendar.setLenient(in.readBoolean());
        calendar.setFirstDayOfWeek(in.readByte());
        calendar.setMinimalDaysInFirstWeek(in.readByte());
        return calendar;
    }

    /** Kryo leaves out the script, and a language tag has no place for an ill-formed locale such as "en_us". */
    private static void writeLocale(Output out, Locale locale) {
        boolean byTag = locale.equals(Locale.forLanguageTag(locale.toLanguageTag()));
        out.writeBoolean(byTag);
        (byTag
                        ? Stream.of(locale.toLanguageTag())
                        : Stream.of(locale.getLanguage(), locale.getCountry(), locale.getVariant()))
                .forEach(out::writeString);
    }

    private static Locale readLocale(Input in) {
        return in.readBoolean()
                ? Locale.forLanguageTag(in.readString())
                : new Locale(in.readString(), in.readString(), in.readString());
    }
}
