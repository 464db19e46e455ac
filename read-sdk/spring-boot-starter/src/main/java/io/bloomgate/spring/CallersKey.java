package io.bloomgate.spring;

/**
 * A key as the application gave it, with the scope that it was given in.
 *
 * @param scope stands for the values of all {@link CacheScope} beans; empty if they have none
 */
record CallersKey(Object key, String scope) {}
