package io.bloomgate.spring;

import io.lettuce.core.SslOptions;
import java.util.Optional;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundles;

/**
 * Turns one of Boot's SSL bundles into Lettuce's options. Boot 3.0 has none, so no signature here names their classes.
 */
final class SslBundleOptions {
    private SslBundleOptions() {}

    static Object named(String name, BeanFactory beans) {
        return beans.getBean(SslBundles.class).getBundle(name);
    }

    static SslOptions of(Object sslBundle) {
        SslBundle bundle = (SslBundle) sslBundle;
        SslOptions.Builder options = SslOptions.builder()
                .keyManager(bundle.getManagers().getKeyManagerFactory())
                .trustManager(bundle.getManagers().getTrustManagerFactory());
        Optional.ofNullable(bundle.getOptions().getCiphers()).ifPresent(options::cipherSuites);
        Optional.ofNullable(bundle.getOptions().getEnabledProtocols()).ifPresent(options::protocols);
        return options.build();
    }
}
