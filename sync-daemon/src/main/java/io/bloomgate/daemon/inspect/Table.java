package io.bloomgate.daemon.inspect;

import io.bloomgate.daemon.config.TableName;
import java.util.List;

/** A filter's table, as one server defined it when it was inspected. */
public record Table(Server server, TableName name, int columns, KeyColumn key, List<Cascade> cascades) {}
