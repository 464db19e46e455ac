package io.bloomgate.benchmark;

/** One operation. Many threads make it at once. */
interface Call {
    /** Returns whether the answer was right. */
    boolean make() throws Exception;
}
