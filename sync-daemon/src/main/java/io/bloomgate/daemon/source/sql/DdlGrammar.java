package io.bloomgate.daemon.source.sql;

import java.util.Set;

/** What {@link StatementEffect} must know of MySQL's and MariaDB's grammars for DDL. */
final class DdlGrammar {
    /** The first of these after CREATE, ALTER, DROP or RENAME says what the statement is about. */
    static final Set<String> OBJECTS = Set.of(
            "DATABASE",
            "SCHEMA",
            "TABLE",
            "TABLES",
            "SEQUENCE",
            "VIEW",
            "INDEX",
            "TRIGGER",
            "PROCEDURE",
            "FUNCTION",
            "PACKAGE",
            "LIBRARY",
            "EVENT",
            "USER",
            "ROLE",
            "SERVER",
            "TABLESPACE",
            "LOGFILE",
            "INSTANCE",
            "REFERENCE",
            "RESOURCE");

    private DdlGrammar() {}

    /** Whether a CREATE TABLE fills the table that is named here. */
    static boolean hasQuery(SqlTokens tokens, int name) {
        for (int at = name; at < tokens.size(); at++) {
            boolean boundsPartition = Set.of("LESS", "IN").contains(tokens.keyword(at + 1));
            if (Set.of("SELECT", "TABLE").contains(tokens.keyword(at))
                    || (tokens.keyword(at).equals("VALUES") && !boundsPartition)) {
                return true;
            }
        }
        return false;
    }
}
