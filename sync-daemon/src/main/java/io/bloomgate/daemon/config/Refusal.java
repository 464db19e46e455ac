package io.bloomgate.daemon.config;

/** Something that only the operator can put right. The message says what it is and how, and is shown as it stands. */
public class Refusal extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public Refusal(String message) {
        super(message);
    }
}
