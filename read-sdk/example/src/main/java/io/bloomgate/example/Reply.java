package io.bloomgate.example;

import java.util.Map;

/** A status, and a body to send as JSON. */
record Reply(int status, Object body) {
    static Reply error(int status, String message) {
        return new Reply(status, Map.of("error", message));
    }
}
