package io.bloomgate.spring;

import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.WriteScope;
import org.springframework.core.Ordered;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;

/**
 * {@link AnnouncingRequests} for WebFlux. A request's statements run on any thread, so one that may write holds its
 * response for all commits since it began that nobody has waited for.
 */
record AnnouncingExchanges(Bloomgate gate) implements WebFilter, Ordered {
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
        if (!WritingRequests.mayWrite(exchange.getRequest().getMethod().name())) {
            return chain.filter(exchange);
        }
        // It is closed at once, since the event loop serves other requests too.
        WriteScope writes = gate.writeScope();
        writes.close();
        writes.includeOtherThreads();
        Mono<Void> wait =
                Mono.defer(() -> writes.isPending() ? Mono.fromFuture(gate.announceWriteAsync()) : Mono.empty());
        exchange.getResponse().beforeCommit(() -> wait);
        // A response that streams may write after its first part.
        return chain.filter(exchange).then(wait);
    }
}
