package io.bloomgate.benchmark;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.ObjectWriter;
import io.bloomgate.sdk.Codec;
import java.io.IOException;
import java.io.Serializable;
import java.util.Optional;

/** The value that every contender caches, as JSON. */
public record Post(long id, int author, String title) implements Serializable {
    private static final ObjectReader READER = new ObjectMapper().readerFor(Post.class);
    private static final ObjectWriter WRITER = new ObjectMapper().writerFor(Post.class);

    static final Codec<Post> CODEC = new Codec<>() {
        @Override
        public byte[] encode(Post post) throws IOException {
            return WRITER.writeValueAsBytes(post);
        }

        @Override
        public Post decode(byte[] bytes) throws IOException {
            return READER.readValue(bytes);
        }
    };

    Post(long id, int author) {
        this(id, author, "The post with the number " + id);
    }

    /** As the peers store it: no bytes stand for "not found". */
    static byte[] toBytes(Optional<Post> post) throws IOException {
        return post.isEmpty() ? new byte[0] : WRITER.writeValueAsBytes(post.get());
    }

    static Optional<Post> fromBytes(byte[] bytes) throws IOException {
        return bytes.length == 0 ? Optional.empty() : Optional.of(READER.readValue(bytes));
    }
}
