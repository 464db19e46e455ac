package io.bloomgate.sdk.internal.value;

import static com.google.common.base.Preconditions.checkState;

import com.esotericsoftware.kryo.kryo5.io.Input;
import java.nio.ByteBuffer;

/** Kryo allocates for whatever length the bytes claim. This checks a length against the bytes that are left. */
final class BoundedInput extends Input {
    BoundedInput(ByteBuffer bytes) {
        super(bytes.array(), bytes.arrayOffset() + bytes.position(), bytes.remaining());
    }

    /** Reads the number of things that follow, each of at least one byte. */
    static int readLength(Input in) {
        return checked(in, in.readVarInt(true));
    }

    /** Checks the length that one of Kryo's serializers is about to read. */
    static void peekLength(Input in, boolean flagged) {
        int start = in.position();
        checked(in, flagged ? in.readVarIntFlag(true) : in.readVarInt(true));
        in.setPosition(start);
    }

    /** Kryo writes some lengths plus one. */
    private static int checked(Input in, int length) {
        checkState(length >= 0 && length - 1 <= in.limit() - in.position(), "A length is more than what is left.");
        return length;
    }

    @Override
    public String readString() {
        if (readVarIntFlag()) {
            peekLength(this, /* flagged= */ true);
        }
        return super.readString();
    }
}
