package io.bloomgate.example;

import java.util.Map;
import java.util.Optional;

/** A status, and a body to send as JSON. */
record Reply(int status, Object body) {
    static final Reply NOT_FOUND = error(404, "Not found");

    static Reply of(Optional<?> found) {
        return found.map(body -> new Reply(200, body)).orElse(NOT_FOUND);
    }

    static Reply error(int status, String message) {
        return new Reply(status, Map.of("error", message));
    }
}
