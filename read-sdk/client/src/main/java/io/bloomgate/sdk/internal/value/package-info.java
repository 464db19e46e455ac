/**
 * The default codec. Kryo encodes the JDK's values, and keeps track of shared objects and of depth. This package
 * decides which classes may be stored and read, and fills in the objects and containers that Kryo's own serializers
 * would not bring back equal. {@link io.bloomgate.sdk.internal.value.DefaultCodec} is the way in.
 */
@NullMarked
package io.bloomgate.sdk.internal.value;

import org.jspecify.annotations.NullMarked;
