/**
 * Tells readers which tables a statement reads, and which of those reads their filter covers. {@code Questions} is the
 * entry point, and {@code Answers} decides. Only {@code ServerDefinitions} speaks to a server.
 *
 * <p>Every doubt counts as more tables. A statement's words say which tables it reads ({@code Dependencies}). The
 * parser ({@code Occurrences}) only finds tables that the catalogue lacks, and the equalities that prove
 * {@code Coverage}.
 */
@NullMarked
package io.bloomgate.daemon.source.reads;

import org.jspecify.annotations.NullMarked;
