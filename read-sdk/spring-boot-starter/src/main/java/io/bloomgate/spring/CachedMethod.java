package io.bloomgate.spring;

import io.bloomgate.sdk.Codec;

/** What one cache knows of one of its methods. */
record CachedMethod(ReturnType returns, Codec<Object> codec, MissingRows missingRows) {}
