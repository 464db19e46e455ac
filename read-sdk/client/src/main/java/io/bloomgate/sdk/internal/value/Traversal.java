package io.bloomgate.sdk.internal.value;

import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import com.esotericsoftware.kryo.kryo5.Kryo;
import com.esotericsoftware.kryo.kryo5.KryoException;
import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.KryoBufferOverflowException;
import com.esotericsoftware.kryo.kryo5.io.Output;
import com.esotericsoftware.kryo.kryo5.util.MapReferenceResolver;
import com.esotericsoftware.kryo.kryo5.util.Pool;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A pooled Kryo, and what it knows while it writes or reads one value. No class is registered with it, and it is never
 * asked to read one, so it loads none and holds on to no class loader.
 *
 * <p>Constructors and hash codes are the application's code. So each value that is to be cached is read back at once,
 * in a <i>trial</i>, where the serializers make the checks that are too slow for a hit.
 */
final class Traversal extends Kryo {
    private static final int MAX_DEPTH = 1_000;
    private static final int MAX_MEBIBYTES = 256;

    /** Pools suit virtual threads, as a thread local would not. There are several, since each has a lock. */
    private static final List<Pool<Traversal>> POOLS = Stream.<Pool<Traversal>>generate(
                    () -> new Pool<>(true, false, 8) {
                        @Override
                        protected Traversal create() {
                            return new Traversal();
                        }
                    })
            .limit(32)
            .toList();

    private static final ThreadLocal<Boolean> WROTE_VARYING_NUMBERS = ThreadLocal.withInitial(() -> false);

    private final References references = new References();
    /** The objects that have been written, by Kryo's number for each. Only a trial reads while there are any. */
    private final ArrayList<Object> originals = new ArrayList<>();
    /** The numbers of the objects whose fields have all been read. */
    private final BitSet finished = new BitSet();

    private final List<Check> postponed = new ArrayList<>();
    private boolean trial;
    private boolean nextHasIdentity;
    private boolean hasSetOfSeveral;
    private boolean hasSharedObject;
    private int referencesSinceCycle;

    interface Check {
        void run() throws Exception;
    }

    private Traversal() {
        setReferenceResolver(references);
        setAutoReset(false);
        setMaxDepth(MAX_DEPTH);
    }

    static ByteBuffer write(DeclaredType type, @Nullable Object value, boolean withTrial) {
        return pooled(kryo -> {
            Output out = new Output(256, MAX_MEBIBYTES << 20);
            type.write(kryo, out, value, "");
            ByteBuffer bytes = ByteBuffer.wrap(out.getBuffer(), 0, out.position());
            if (kryo.hasSetOfSeveral && kryo.hasSharedObject) {
                WROTE_VARYING_NUMBERS.set(true);
            }
            kryo.trial = withTrial;
            if (withTrial) {
                kryo.readAll(type, bytes);
            }
            return bytes;
        });
    }

    /** See {@link DefaultCodec#takeWroteVaryingNumbers}. */
    static boolean takeWroteVaryingNumbers() {
        boolean wrote = WROTE_VARYING_NUMBERS.get();
        WROTE_VARYING_NUMBERS.set(false);
        return wrote;
    }

    static Object read(DeclaredType type, ByteBuffer bytes) {
        return pooled(kryo -> kryo.readAll(type, bytes));
    }

    /** A Kryo that has failed is not used again, since {@link #reset} does not clear all of its state. */
    private static <T> T pooled(Function<Traversal, T> work) {
        Pool<Traversal> pool = POOLS.get(Thread.currentThread().hashCode() & (POOLS.size() - 1));
        Traversal kryo = pool.obtain();
        try {
            T result = work.apply(kryo);
            kryo.reset();
            pool.free(kryo);
            return result;
        } catch (StackOverflowError e) {
            throw Refusal.of(e);
        }
    }

    private Object readAll(DeclaredType type, ByteBuffer bytes) {
        Input in = new BoundedInput(bytes);
        Object value = type.read(this, in, "");
        try {
            checkState(in.end(), "Bytes are left over.");
            for (Check check : postponed) {
                check.run();
            }
            return requireNonNull(value);
        } catch (Exception e) {
            throw Refusal.of(e);
        }
    }

    @Override
    public void reset() {
        super.reset();
        originals.clear();
        originals.trimToSize();
        finished.clear();
        postponed.clear();
        trial = false;
        hasSetOfSeveral = false;
        hasSharedObject = false;
        referencesSinceCycle = 0;
    }

    void writeComposite(Output out, Object value, CompositeSerializer serializer) {
        nextHasIdentity = serializer.keepsIdentity();
        writeObject(out, value, serializer);
    }

    Object readComposite(Input in, Class<?> type, CompositeSerializer serializer) {
        nextHasIdentity = serializer.keepsIdentity();
        int number = references.countRead();
        Object value = readObject(in, type, serializer);
        if (serializer.keepsIdentity() && references.countRead() > number) {
            finished.set(number);
            // A readResolve may have given another object than the one that Kryo was told of.
            references.setReadObject(number, value);
        }
        return value;
    }

    /** Names the limit, if Kryo has failed at one. */
    Refusal explain(Exception failure) {
        if (failure instanceof KryoBufferOverflowException) {
            return new Refusal("takes the value past " + MAX_MEBIBYTES + " MiB");
        }
        return failure instanceof KryoException && getDepth() == MAX_DEPTH
                ? new Refusal("is nested more than " + MAX_DEPTH + " deep, or contains itself")
                : Refusal.of(failure);
    }

    /** Gives an action that takes back all that is written from now on. */
    Runnable mark(Output out) {
        int position = out.position();
        int written = originals.size();
        return () -> {
            out.setPosition(position);
            while (originals.size() > written) {
                references.forget(originals.remove(originals.size() - 1));
            }
        };
    }

    void noteKeys(Set<?> keys) {
        hasSetOfSeveral |= keys.size() > 1;
    }

    boolean isTrial() {
        return trial;
    }

    /** The object whose copy is about to be read, or null unless this is a trial. */
    @Nullable
    Object original() {
        return trial ? originals.get(references.countRead() - 1) : null;
    }

    /**
     * Zero until a reference to an unfinished object has been read, which is a cycle. From then on it counts every
     * reference, so it changes while a part is read if that part may lead to an object whose fields are not all set.
     */
    int referencesSinceCycle() {
        return referencesSinceCycle;
    }

    /** Runs a step that calls {@code hashCode} or {@code equals}. In a cycle, it waits until every field is set. */
    void whenComplete(Check check) throws Exception {
        if (referencesSinceCycle > 0) {
            postponed.add(check);
        } else {
            check.run();
        }
    }

    /** Numbers only ordinary objects. Equal texts, records and lists then give equal bytes, shared or not. */
    @SuppressWarnings("rawtypes") // As in Kryo's interface.
    private final class References extends MapReferenceResolver {
        @Override
        public boolean useReferences(Class type) {
            return nextHasIdentity;
        }

        @Override
        public int getWrittenId(Object object) {
            int number = super.getWrittenId(object);
            hasSharedObject |= number >= 0;
            return number;
        }

        @Override
        public int addWrittenObject(Object object) {
            originals.add(object);
            return super.addWrittenObject(object);
        }

        @Override
        public Object getReadObject(Class type, int number) {
            referencesSinceCycle += referencesSinceCycle > 0 || !finished.get(number) ? 1 : 0;
            return requireNonNull(super.getReadObject(type, number));
        }

        int countRead() {
            return readObjects.size();
        }

        void forget(Object written) {
            writtenObjects.remove(written, -1);
        }
    }
}
