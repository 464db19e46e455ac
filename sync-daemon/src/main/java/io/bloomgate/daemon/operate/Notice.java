package io.bloomgate.daemon.operate;

import com.fasterxml.jackson.annotation.JsonProperty;

/** One thing that the operator should know. Times in it are in ISO form, for the page or command to localise. */
public record Notice(Tone tone, String headline, String detail) {
    /** The gravest first. */
    public enum Tone {
        @JsonProperty("bad")
        BAD,
        @JsonProperty("warning")
        WARNING,
        @JsonProperty("idle")
        IDLE,
        @JsonProperty("good")
        GOOD
    }
}
