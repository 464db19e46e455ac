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

/**
 * Reads and edits rows through a service, and tells a stale read. A memory-mapped file holds the highest version of
 * each row that a finished edit has written. So all processes see a change at once, and the check costs nanoseconds.
 */
final class CheckedRows {
    static final int COUNT = 1_000;

    private static final VarHandle INTS = MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.nativeOrder());

    private final PostService service;
    private final ByteBuffer versions;

    CheckedRows(PostService service, Path versionsFile) throws IOException {
        this.service = service;
        try (FileChannel channel = FileChannel.open(versionsFile, CREATE, READ, WRITE)) {
            versions = channel.map(FileChannel.MapMode.READ_WRITE, 0, (long) COUNT * Integer.BYTES);
        }
    }

    /** False if the answer is older than an edit that had returned, in any process, before the read began. */
    boolean read(int row) {
        int written = versionOf(row);
        long id = Keys.id(row);
        Post post = service.find(id);
        return post.id() == id && post.author() >= written;
    }

    /** Edits of one row can return in another order than they committed in, so a lower version is not noted. */
    void edit(int row) {
        int version = service.edit(Keys.id(row));
        int known;
        do {
            known = versionOf(row);
        } while (known < version && !INTS.compareAndSet(versions, row * Integer.BYTES, known, version));
    }

    private int versionOf(int row) {
        return (int) INTS.getVolatile(versions, row * Integer.BYTES);
    }
}
