package io.bloomgate.spring;

import io.bloomgate.sdk.DeadlineException;
import io.bloomgate.sdk.OverloadException;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.Ordered;

/** Answers a refusal that the application has not handled with a 503, where the container would give a 500. */
final class BusyResponses implements Filter, Ordered {
    /** Runs inside Boot's observation filter, so that the HTTP meters show the 503. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE + 2;
    }

    @Override
    public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        try {
            chain.doFilter(request, response);
        } catch (ServletException | RuntimeException e) {
            Throwable cause = NestedExceptionUtils.getMostSpecificCause(e);
            if (response.isCommitted() || !(cause instanceof OverloadException || cause instanceof DeadlineException)) {
                throw e;
            }
            HttpServletResponse busy = (HttpServletResponse) response;
            busy.setHeader("Retry-After", "1");
            busy.sendError(HttpServletResponse.SC_SERVICE_UNAVAILABLE);
        }
    }
}
