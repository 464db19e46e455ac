package io.bloomgate.daemon.source.server;

import io.bloomgate.daemon.config.TableName;

/**
 * The server that a connection leads to.
 *
 * @param identity a digest that differs between two servers behind one address, and survives a restart. A Galera node
 *     gets a new one each time it joins its cluster.
 * @param foldsNames true if the server ignores the letter case of table names
 */
public record ServerInfo(String identity, long serverId, boolean mariaDb, boolean foldsNames) {
    /** Returns the name in the form in which the daemon compares it: in lower case, if the server ignores case. */
    public TableName fold(TableName name) {
        return foldsNames ? name.lowerCase() : name;
    }
}
