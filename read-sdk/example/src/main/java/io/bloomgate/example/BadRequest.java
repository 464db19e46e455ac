package io.bloomgate.example;

/** Becomes a 400. */
final class BadRequest extends RuntimeException {
    private static final long serialVersionUID = 1L;

    final String advice;

    BadRequest(String advice) {
        super(advice);
        this.advice = advice;
    }
}
