package io.bloomgate.spring;

import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.WriteScope;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.core.Ordered;

/** Puts a {@link WriteScope} around each web request, and waits for its commits before its response can leave. */
record AnnouncingRequests(Bloomgate gate, Orm orm) implements Filter, Ordered {
    /** Around any filter that writes, or holds a connection. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        boolean mayWrite = RequestWatch.mayWrite(request);
        WriteScope writes = gate.writeScope();
        try (writes) {
            if (mayWrite) {
                writes.includeOtherThreads();
            }
            try {
                chain.doFilter(request, new HeldResponse((HttpServletResponse) response, () -> await(writes)));
            } finally {
                if (mayWrite) {
                    writes.includeOtherThreads();
                }
                // The close would not wait within another scope, as in a test's transaction.
                await(writes);
            }
        }
        if (request.isAsyncStarted()) {
            writes.includeOtherThreads();
            request.getAsyncContext().addListener(new AsyncEnd(() -> {
                writes.includeOtherThreads();
                writes.await();
            }));
        }
    }

    private void await(WriteScope writes) {
        if (writes.isPending()) {
            orm.releaseIdleConnections();
            writes.await();
        }
    }
}
