package io.bloomgate.spring;

import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.Set;
import org.springframework.core.Ordered;

/** Tells {@link Callers} when a web request begins, and has its writes announced before its response can leave. */
record RequestWatch(Callers callers, WritingRequests writingRequests) implements Filter, Ordered {
    private static final Set<String> READING_METHODS = Set.of("GET", "HEAD", "OPTIONS", "TRACE");

    /** Before any filter that opens a session. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        if (READING_METHODS.contains(((HttpServletRequest) request).getMethod())) {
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

    private void watch(ServletRequest request, ServletResponse given, FilterChain chain, Callers.Kind kind)
            throws IOException, ServletException {
        Response response = new Response((HttpServletResponse) given, kind == Callers.Kind.WRITING_REQUEST);
        callers.begin(response, kind);
        try {
            chain.doFilter(request, response);
        } finally {
            try {
                response.beforeSending();
            } finally {
                callers.end(response);
            }
        }
    }

    private record AsyncEnd(Runnable end) implements AsyncListener {
        @Override
        public void onComplete(AsyncEvent event) {
            end.run();
        }

        /** A new asynchronous cycle drops the listeners. */
        @Override
        public void onStartAsync(AsyncEvent event) {
            event.getAsyncContext().addListener(this);
        }

        @Override
        public void onTimeout(AsyncEvent event) {}

        @Override
        public void onError(AsyncEvent event) {
            end.run();
        }
    }

    private final class Response extends HttpServletResponseWrapper {
        /** A write on another thread cannot be seen, so a POST is taken to have made one. */
        private boolean mayHaveWritten;

        Response(HttpServletResponse response, boolean mayHaveWritten) {
            super(response);
            this.mayHaveWritten = mayHaveWritten;
        }

        void beforeSending() {
            if (mayHaveWritten) {
                mayHaveWritten = false;
                callers.noteCommit();
            }
            callers.announceWrites();
        }

        @Override
        public ServletOutputStream getOutputStream() throws IOException {
            beforeSending();
            return super.getOutputStream();
        }

        @Override
        public PrintWriter getWriter() throws IOException {
            beforeSending();
            return super.getWriter();
        }

        @Override
        public void flushBuffer() throws IOException {
            beforeSending();
            super.flushBuffer();
        }

        @Override
        public void sendRedirect(String location) throws IOException {
            beforeSending();
            super.sendRedirect(location);
        }
    }
}
