package io.bloomgate.benchmark;

/** How many times better Bloomgate does than a peer, and the least that it should. */
record Ratio(String work, String peer, Spread measured, double goal) {
    boolean isMet() {
        return measured.median() >= goal;
    }
}
