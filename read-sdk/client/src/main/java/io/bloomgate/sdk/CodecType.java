package io.bloomgate.sdk;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JavaType;
import com.google.common.primitives.Primitives;
import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A declared type, such as a field's, and the classes that may be read for it: the JDK's values and containers, the
 * classes that the type names, and the subclasses that this process's own loader has returned for it. So a subclass
 * that another process cached is a miss here once, and a hit from then on.
 */
final class CodecType {
    private static final int NULL = 0;
    private static final int BACK_REFERENCE = 1;
    private static final int OWN_CLASS = 2;
    private static final int NOT_LOADED = 4;

    private static final int MAX_CLASSES = 1_000;

    /** {@code classTag} follows the {@code tag} of an application's class. */
    private record Tagged(int tag, long classTag, CodecForm form) {}

    private final JavaType type;
    private final Class<?> raw;
    private final CodecTypes types;
    private final ConcurrentMap<Class<?>, Tagged> byClass = new ConcurrentHashMap<>();
    private final ConcurrentMap<Long, CodecForm> byClassTag = new ConcurrentHashMap<>();
    private final AtomicReferenceArray<@Nullable CodecForm> byTag = new AtomicReferenceArray<>(256);
    private volatile boolean knowsNamedClasses;

    CodecType(JavaType type, CodecTypes types) {
        this.type = type;
        this.raw = Primitives.wrap(type.getRawClass());
        this.types = types;
    }

    JavaType type() {
        return type;
    }

    /** Boxed, if the type is primitive. */
    Class<?> raw() {
        return raw;
    }

    CodecTypes types() {
        return types;
    }

    void write(@Nullable Object value, CodecOutput out) {
        Integer number = value == null ? null : out.numberOf(value);
        if (value == null) {
            out.putByte(NULL);
        } else if (number != null) {
            out.putByte(BACK_REFERENCE);
            out.putNumber(number);
        } else {
            try {
                writeTagged(value, out);
            } catch (Exception e) {
                throw CodecRefusal.of(e);
            }
        }
    }

    private void writeTagged(Object value, CodecOutput out) throws Exception {
        Class<?> actual = value instanceof Enum<?> constant ? constant.getDeclaringClass() : value.getClass();
        if (!raw.isAssignableFrom(actual)) {
            throw CodecRefusal.ofClass(actual, "not the " + raw.getName() + " that is declared");
        }
        LazyValues lazyValues = types.lazyValues();
        Object description = lazyValues == null ? null : lazyValues.describe(value);
        if (description != null) {
            out.putByte(NOT_LOADED);
            types.of(Object.class).write(description, out);
            return;
        }
        if (!byClass.containsKey(actual) && CodecClasses.isStandIn(actual)) {
            write(original(value), out);
            return;
        }
        Tagged tagged = tagged(actual);
        out.putByte(tagged.tag());
        if (tagged.tag() == OWN_CLASS) {
            out.putLong(tagged.classTag());
        }
        out.descend();
        tagged.form().write(value, out);
        out.ascend();
    }

    private Object original(Object standIn) throws ReflectiveOperationException {
        Object original = CodecClasses.original(standIn);
        boolean sameKind = !CodecClasses.isGenerated(standIn.getClass())
                || original.getClass().isInstance(standIn);
        if (!sameKind || original.getClass() == standIn.getClass()) {
            throw CodecRefusal.ofClass(standIn.getClass(), "a proxy that has not been loaded. Fetch it in the loader");
        }
        return original;
    }

    @Nullable
    Object read(CodecInput in) {
        try {
            int tag = in.getByte();
            if (tag == NULL) {
                return null;
            }
            if (tag == BACK_REFERENCE) {
                return raw.cast(in.getBackReference());
            }
            LazyValues lazyValues = types.lazyValues();
            if (tag == NOT_LOADED && lazyValues != null) {
                return raw.cast(lazyValues.restore(
                        raw, requireNonNull(types.of(Object.class).read(in))));
            }
            CodecForm form = tag == OWN_CLASS ? formOfClass(in.getLong()) : formOfTag(tag);
            in.descend();
            Object value = form.read(in);
            in.ascend();
            return raw.cast(value);
        } catch (Exception e) {
            throw CodecRefusal.of(e);
        }
    }

    private CodecForm formOfClass(long classTag) {
        if (!knowsNamedClasses) {
            declaredForms();
        }
        CodecForm form = byClassTag.get(classTag);
        if (form == null) {
            throw new CodecRefusal("is of a class that has changed, or that this process has not loaded yet");
        }
        return form;
    }

    private CodecForm formOfTag(int tag) {
        CodecForm form = byTag.get(tag);
        if (form == null) {
            form = Stream.<CodecForm>concat(
                            scalars().filter(scalar -> scalar.tag() == tag),
                            containers().filter(kind -> kind.tag() == tag).map(kind -> new CodecContents(kind, this)))
                    .findFirst()
                    .orElseThrow(() -> new CodecRefusal("was stored as another type"));
            byTag.set(tag, form);
        }
        return form;
    }

    private Stream<CodecScalars.Scalar<?>> scalars() {
        return CodecScalars.all().stream().filter(scalar -> raw.isAssignableFrom(scalar.type()));
    }

    private Stream<CodecContainer> containers() {
        return CodecContainer.ALL.stream().filter(kind -> raw.isAssignableFrom(kind.rebuilt()));
    }

    /** The forms that the type itself calls for. Throws a {@link CodecRefusal} if it calls for one that cannot be. */
    List<CodecForm> declaredForms() {
        if (isRefused()) {
            throw CodecClasses.closed(raw);
        }
        Optional<CodecForm> container = containers().findFirst().map(kind -> formOfTag(kind.tag()));
        List<CodecForm> forms = container.isPresent()
                ? List.of(container.get())
                : CodecClasses.namedBy(raw).stream()
                        .filter(named -> named.isEnum() || !CodecClasses.isOfJdk(named))
                        .map(named -> tagged(named).form())
                        .toList();
        knowsNamedClasses = true;
        return forms;
    }

    /** Whether it is a type of the JDK that no value can be kept for, such as a lock or a stream. */
    boolean isRefused() {
        return CodecClasses.isOfJdk(raw)
                && !raw.isEnum()
                && raw != Record.class
                && scalars().findAny().isEmpty()
                && containers().findAny().isEmpty();
    }

    /** True for text, a number and the like, which code expects to be null at times. False for a lock or a list. */
    boolean isSingleValue() {
        return raw.isArray()
                || raw.isEnum()
                || (raw != Object.class && scalars().anyMatch(scalar -> scalar.type() == raw));
    }

    private Tagged tagged(Class<?> actual) {
        Tagged tagged = byClass.get(actual);
        if (tagged == null) {
            if (byClass.size() >= MAX_CLASSES) {
                throw CodecRefusal.ofClass(
                        actual, "and " + raw.getName() + " has had " + MAX_CLASSES + " classes already");
            }
            tagged = choose(actual);
            if (tagged.tag() == OWN_CLASS) {
                byClassTag.put(tagged.classTag(), tagged.form());
            }
            byClass.put(actual, tagged);
        }
        return tagged;
    }

    private Tagged choose(Class<?> actual) {
        CodecScalars.Scalar<?> scalar = CodecScalars.of(actual);
        if (scalar != null) {
            return new Tagged(scalar.tag(), 0, scalar);
        }
        Optional<CodecContainer> container = CodecContainer.of(actual, raw);
        if (container.isPresent() && CodecContainer.isOnlyContents(actual)) {
            return new Tagged(
                    container.get().tag(), 0, formOfTag(container.get().tag()));
        }
        CodecType exact = narrowedTo(actual);
        CodecForm form = exact.ownForm();
        return new Tagged(OWN_CLASS, CodecTag.of(exact, raw, form), form);
    }

    private CodecForm ownForm() {
        if (raw.isEnum()) {
            return new CodecEnum(raw);
        }
        if (raw.isArray()) {
            return new CodecArray(raw.getComponentType(), types.of(type.getContentType()));
        }
        CodecClasses.requireOwnState(raw);
        List<CodecField> fields = CodecField.stored(this);
        CodecForm direct = directForm(fields);
        return direct == null || CodecJson.hasOwnSerializer(raw) ? new CodecJson(this, fields, direct) : direct;
    }

    /** Null if the module system keeps the codec from the class's fields, or from making an instance. */
    private @Nullable CodecForm directForm(List<CodecField> fields) {
        List<CodecField> transients = CodecField.transients(this);
        if (!Stream.concat(fields.stream(), transients.stream()).allMatch(each -> CodecClasses.open(each.field()))) {
            return null;
        }
        try {
            return raw.isRecord() ? new CodecRecord(raw, fields) : new CodecObject(this, fields, transients);
        } catch (ReflectiveOperationException withoutJdkUnsupported) {
            return null;
        }
    }

    /** Whether two values of this type are equal, or would be stored alike where their class has no equality. */
    boolean same(@Nullable Object one, @Nullable Object other) {
        return Objects.deepEquals(one, other) || Arrays.equals(bytesOf(one), bytesOf(other));
    }

    byte[] bytesOf(@Nullable Object value) {
        CodecOutput out = new CodecOutput();
        write(value, out);
        return out.toBytes();
    }

    /** A subclass, with the type arguments that follow from this type's. */
    CodecType narrowedTo(Class<?> subclass) {
        if (subclass == raw) {
            return this;
        }
        try {
            return types.of(
                    subclass.isArray() ? subclass : CodecTypes.GENERICS.constructSpecializedType(type, subclass));
        } catch (IllegalArgumentException argumentsDisagree) {
            // As for Nothing, in a Kotlin object that extends Result<Nothing>.
            return types.of(subclass);
        }
    }

    CodecType typeOf(Field field) {
        JavaType declarer = type.findSuperType(field.getDeclaringClass());
        return types.of(CodecTypes.GENERICS.resolveMemberType(field.getGenericType(), declarer.getBindings()));
    }

    /** What this type gives for a parameter of a generic supertype, or {@code Object}. */
    CodecType argument(Class<?> generic, int index) {
        JavaType supertype = type.findSuperType(generic);
        return types.of(supertype == null ? Object.class : supertype.containedTypeOrUnknown(index));
    }

    String simpleName() {
        return raw.getSimpleName();
    }
}
