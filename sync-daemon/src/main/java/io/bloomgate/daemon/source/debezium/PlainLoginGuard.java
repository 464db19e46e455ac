package io.bloomgate.daemon.source.debezium;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.base.Splitter;
import com.google.common.io.ByteStreams;
import com.google.common.primitives.Bytes;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.List;

/**
 * Filters what a server sends to the binlog client on a connection without TLS. That client gives its password to
 * whoever asks: in clear, or under a public key that the asker provides. It has no setting against either. So each
 * packet of the login is checked here before the client sees it, by the JDBC driver's rules.
 */
final class PlainLoginGuard extends InputStream {
    /** The login methods that prove the password and do not send it. */
    private static final List<String> SAFE_METHODS = List.of("mysql_native_password", "caching_sha2_password");

    private static final int HEADER_BYTES = 4;
    private static final byte OK = 0;
    private static final byte SWITCH_METHOD = (byte) 0xFE;
    private static final byte ERROR = (byte) 0xFF;
    private static final byte[] SHA2_PROOF_ACCEPTED = {1, 3};

    private final InputStream wire;
    private final boolean mayFetchPublicKey;
    private ByteArrayInputStream checked = new ByteArrayInputStream(new byte[0]);
    private boolean isGreeted;
    private boolean isLoggedIn;

    PlainLoginGuard(InputStream wire, boolean mayFetchPublicKey) {
        this.wire = wire;
        this.mayFetchPublicKey = mayFetchPublicKey;
    }

    @Override
    public int read() throws IOException {
        return source().read();
    }

    @Override
    public int read(byte[] into, int at, int length) throws IOException {
        return source().read(into, at, length);
    }

    @Override
    public int available() throws IOException {
        return checked.available() + (isLoggedIn ? wire.available() : 0);
    }

    @Override
    public void close() throws IOException {
        wire.close();
    }

    private InputStream source() throws IOException {
        if (!isLoggedIn && checked.available() == 0) {
            byte[] header = new byte[HEADER_BYTES];
            ByteStreams.readFully(wire, header);
            byte[] packet = new byte[(header[0] & 0xFF) | (header[1] & 0xFF) << 8 | (header[2] & 0xFF) << 16];
            ByteStreams.readFully(wire, packet);
            if (isGreeted) {
                check(packet);
            }
            isGreeted = true;
            checked = new ByteArrayInputStream(Bytes.concat(header, packet));
        }
        return checked.available() > 0 ? checked : wire;
    }

    /** The messages match those of the client and the JDBC driver, which {@code PermanentErrors} explains. */
    private void check(byte[] packet) throws IOException {
        byte kind = packet.length == 0 ? ERROR : packet[0];
        if (kind == OK) {
            isLoggedIn = true;
        } else if (kind == SWITCH_METHOD) {
            String method = Splitter.on('\0')
                    .splitToList(new String(packet, 1, packet.length - 1, ISO_8859_1))
                    .get(0);
            if (!SAFE_METHODS.contains(method)) {
                throw new IOException("unsupported authentication method: " + method);
            }
        } else if (kind != ERROR && !mayFetchPublicKey && !Arrays.equals(packet, SHA2_PROOF_ACCEPTED)) {
            throw new IOException("Public Key Retrieval is not allowed");
        }
    }
}
