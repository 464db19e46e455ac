package io.bloomgate.example;

public record Post(long id, String title) {
    static final int MAX_TITLE_LENGTH = 200;
}
