package io.bloomgate.benchmark;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Optional;

/**
 * Tells a stale read. A memory-mapped file holds the version that finished edits have brought each row to. So all
 * processes see a change at once, and the check costs nanoseconds. A post's version is in its field {@code author}.
 */
final class Versions {
    private static final VarHandle INTS = MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.nativeOrder());

    private final ByteBuffer versions;

    Versions(Path file, int rows) throws IOException {
        try (FileChannel channel = FileChannel.open(file, CREATE, READ, WRITE)) {
            versions = channel.map(FileChannel.MapMode.READ_WRITE, 0, (long) rows * Integer.BYTES);
        }
    }

    /** False if the answer is older than an edit that had returned, in any process, before the read began. */
    boolean readsCurrent(int row, Posts cache, long id) throws Exception {
        int written = of(row);
        Optional<Post> post = cache.get(id);
        return post.isPresent() && post.get().id() == id && post.get().author() >= written;
    }

    /** Edits of one row can return in another order than they committed in, so a lower version is not noted. */
    void raise(int row, int version) {
        int known;
        do {
            known = of(row);
        } while (known < version && !INTS.compareAndSet(versions, row * Integer.BYTES, known, version));
    }

    /** For an edit that added one to the version, and did not read it. */
    void increment(int row) {
        INTS.getAndAdd(versions, row * Integer.BYTES, 1);
    }

    private int of(int row) {
        return (int) INTS.getVolatile(versions, row * Integer.BYTES);
    }
}
