package io.bloomgate.daemon.source.debezium;

import com.github.shyiko.mysql.binlog.BinaryLogClient;
import com.github.shyiko.mysql.binlog.network.SSLMode;
import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import com.mysql.cj.conf.PropertyDefinitions.SslMode;
import com.mysql.cj.conf.PropertyKey;
import com.mysql.cj.conf.PropertySet;
import io.bloomgate.daemon.config.DatabaseUrl;
import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.net.SocketException;
import java.net.URL;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.time.Duration;
import java.util.List;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/**
 * Makes the binlog client follow the TLS options of the JDBC URL, and guards its password where there is no TLS.
 *
 * <p>The client gets its sockets from here. Left alone, it would compare the certificate with whatever name reverse DNS
 * gives to an address, and would ignore a certificate's IP addresses.
 */
final class BinlogTls {
    private static final String TRUST_STORE = "trustCertificateKeyStore";
    private static final String KEY_STORE = "clientCertificateKeyStore";
    private static final String VERSIONS = "tlsVersions";
    private static final String CIPHERS = "tlsCiphersuites";

    private final DatabaseUrl url;
    private final PropertySet options;
    private final SslMode mode;
    private final boolean mayFetchPublicKey;

    /**
     * @param encrypted whether the daemon's JDBC connection has TLS. Under PREFERRED, the client must then have it too.
     */
    BinlogTls(DatabaseUrl url, boolean encrypted) {
        this.url = url;
        options = url.options();
        SslMode wanted = options.<SslMode>getEnumProperty(PropertyKey.sslMode).getValue();
        mode = wanted != SslMode.PREFERRED ? wanted : encrypted ? SslMode.REQUIRED : SslMode.DISABLED;
        mayFetchPublicKey =
                options.getBooleanProperty(PropertyKey.allowPublicKeyRetrieval).getValue();
    }

    /** Call this before the client connects. It replaces any TLS settings that the client has. */
    void govern(BinaryLogClient client, Duration readTimeout) {
        // The sockets from secure() verify the certificate, so the client is asked only to insist on TLS.
        client.setSSLMode(mode == SslMode.DISABLED ? SSLMode.DISABLED : SSLMode.REQUIRED);
        client.setSslSocketFactory(this::secure);
        client.setSocketFactory(() -> {
            Socket socket = mode == SslMode.DISABLED ? guardedSocket() : new Socket();
            socket.setSoTimeout((int) readTimeout.toMillis());
            return socket;
        });
    }

    /** A socket without TLS. One guard sees all its input, since the client asks for the stream only once. */
    private Socket guardedSocket() {
        return new Socket() {
            @Override
            public InputStream getInputStream() throws IOException {
                return new PlainLoginGuard(super.getInputStream(), mayFetchPublicKey);
            }
        };
    }

    /** The stores are read for each connection, so a renewed certificate needs no restart. */
    private SSLSocket secure(Socket plain) throws SocketException {
        try {
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(keyManagers(), trustManagers(), null);
            SSLSocket socket = (SSLSocket) context.getSocketFactory().createSocket(plain, url.host(), url.port(), true);
            SSLParameters parameters = socket.getSSLParameters();
            if (mode == SslMode.VERIFY_IDENTITY) {
                parameters.setEndpointIdentificationAlgorithm("HTTPS");
            }
            parameters.setProtocols(narrow(parameters.getProtocols(), VERSIONS));
            parameters.setCipherSuites(narrow(parameters.getCipherSuites(), CIPHERS));
            socket.setSSLParameters(parameters);
            return socket;
        } catch (GeneralSecurityException | IOException e) {
            throw new SocketException("cannot set up TLS: " + e);
        }
    }

    private String[] narrow(String[] enabled, String option) {
        List<String> allowed = Splitter.on(',').trimResults().omitEmptyStrings().splitToList(option(option));
        return allowed.isEmpty()
                ? enabled
                : allowed.stream().filter(List.of(enabled)::contains).toArray(String[]::new);
    }

    private TrustManager[] trustManagers() throws GeneralSecurityException, IOException {
        if (mode == SslMode.REQUIRED) {
            return InsecureTrustManagerFactory.INSTANCE.getTrustManagers();
        }
        TrustManagerFactory factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        factory.init(store(TRUST_STORE));
        return factory.getTrustManagers();
    }

    private KeyManager[] keyManagers() throws GeneralSecurityException, IOException {
        KeyManagerFactory factory = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        factory.init(store(KEY_STORE), option(KEY_STORE + "Password").toCharArray());
        return factory.getKeyManagers();
    }

    /** Null if the URL names no such store. A null trust store stands for the JVM's default one. */
    private @Nullable KeyStore store(String name) throws GeneralSecurityException, IOException {
        if (option(name + "Url").isEmpty()) {
            return null;
        }
        String password = option(name + "Password");
        KeyStore store = KeyStore.getInstance(option(name + "Type"));
        try (InputStream bytes = new URL(option(name + "Url")).openStream()) {
            store.load(bytes, password.isEmpty() ? null : password.toCharArray());
        }
        return store;
    }

    private String option(String name) {
        return Strings.nullToEmpty(options.getStringProperty(name).getValue());
    }
}
