package io.bloomgate.daemon.config;

import com.google.common.base.Throwables;
import java.security.cert.CertPathBuilderException;
import java.security.cert.CertPathValidatorException;
import java.security.cert.CertificateException;
import java.util.Objects;

/** Why a connection failed, in a few words for the operator. */
public final class RootCause {
    private RootCause() {}

    /** Java's own words for a refused certificate do not always mention one. */
    public static String of(Throwable failure) {
        Throwable root = Throwables.getRootCause(failure);
        String message = Objects.requireNonNullElse(root.getMessage(), root.toString());
        if (root instanceof CertPathBuilderException || root instanceof CertPathValidatorException) {
            return "the server's TLS certificate is not from a trusted authority: " + message;
        }
        return root instanceof CertificateException ? "the server's TLS certificate was refused: " + message : message;
    }
}
