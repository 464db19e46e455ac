package io.bloomgate.daemon.inspect;

import io.bloomgate.format.IntegerKey;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.ResultSet;
import java.sql.SQLException;

/**
 * A filter's column. Scan and stream both get a key's canonical bytes here, so they cannot disagree.
 *
 * @param index its place in a row, from zero
 * @param beyondLong whether it can hold numbers that a {@code long} cannot
 */
public record KeyColumn(String name, int index, boolean beyondLong) {
    /** From the first column of a JDBC row, which is not {@code NULL}. */
    public byte[] fromScan(ResultSet row) throws SQLException {
        return beyondLong ? IntegerKey.encode(new BigInteger(row.getString(1))) : IntegerKey.encode(row.getLong(1));
    }

    /** From a value of a change event. */
    public byte[] fromStream(Object value) {
        return value instanceof BigDecimal large
                ? IntegerKey.encode(large.toBigIntegerExact())
                : IntegerKey.encode(((Number) value).longValue());
    }

    /** The key as a JDBC parameter. */
    public Object parameter(byte[] key) {
        return new BigDecimal(IntegerKey.decode(key));
    }
}
