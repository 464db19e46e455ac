package io.bloomgate.spring;

import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import org.springframework.core.Ordered;

/** Tells {@link Callers} when a web request begins and ends. */
record RequestWatch(Callers callers, WritingRequests writingRequests) implements Filter, Ordered {

    /** Before any filter that opens a session. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        if (!mayWrite(request)) {
            watch(request, response, chain, Callers.Kind.READING_REQUEST);
            return;
        }
        Runnable end = writingRequests.begin();
        boolean goesOn = false;
        try {
            watch(request, response, chain, Callers.Kind.WRITING_REQUEST);
            if (request.isAsyncStarted()) {
                request.getAsyncContext().addListener(new AsyncEnd(end));
                goesOn = true;
            }
        } finally {
            if (!goesOn) {
                end.run();
            }
        }
    }

    static boolean mayWrite(ServletRequest request) {
        return WritingRequests.mayWrite(((HttpServletRequest) request).getMethod());
    }

    private void watch(ServletRequest request, ServletResponse response, FilterChain chain, Callers.Kind kind)
            throws IOException, ServletException {
        Object owner = new Object();
        callers.begin(owner, kind);
        try {
            chain.doFilter(request, response);
        } finally {
            callers.end(owner);
        }
    }
}
