package io.bloomgate.daemon.source.server;

import io.bloomgate.daemon.config.TableName;

/**
 * Which server a connection leads to.
 *
 * @param identity a digest that differs between two servers behind one address, and survives a restart. A Galera node
 *     gets a new one each time it joins its cluster.
 * @param foldsNames whether it ignores the letter case of table names
 */
public record ServerInfo(String identity, long serverId, boolean mariaDb, boolean foldsNames) {
    /** The one spelling under which the daemon compares a table's names. */
    public TableName fold(TableName name) {
        return foldsNames ? name.lowerCase() : name;
    }
}
