package io.bloomgate.spring;

/** The uses of Spring's cache that cannot be kept safe, each with a message that says what to do. */
enum Refusal {
    KEY_OF_NO_COLUMN(
            "The filter has columns, so the key must begin with their values as they are stored, after any constant prefix."
                    + " Leave out the key and put those arguments first; or list all that the result depends on, as in"
                    + " key = \"{#post.id, #page}\"; or take the filter off the cache."),
    KEY_OF_NO_DATA("A key is made of data, such as numbers, strings and records."
            + " List all that the result depends on, as in key = \"{#id, #user.name}\"."),
    NO_EXPRESSION("It must be an expression such as #result.code == 404."),
    TTL_WITH_NO_UNIT("A number after # may be seconds or milliseconds. Add its unit, as in users#30m."),
    VALUE_NOT_KEPT("Its values would not come back as they were loaded. Change their type, or set the cache's codec."),
    NOT_A_VALUE("The method must return its value, or a CompletableFuture or publisher of it."
            + " A suspending function needs Spring Boot 3.2."),
    INSIDE_TRANSACTION("Its own transaction begins before the cache is asked, so nothing would ever be cached."
            + " Use @EnableCaching(order = Ordered.LOWEST_PRECEDENCE - 1)."),
    PUT_OF_A_ROW("A table stands behind this value, so only a load can store it. Use Cache.get(key, loader)."),
    NOT_SERVED("It is listed under bloomgate.caches, but another CacheManager serves it or has changed its name, so"
            + " nothing would evict it. Put cacheManager = \"" + GateCaches.BEAN_NAME
            + "\" on the annotation, or remove"
            + " that manager. Keep tenants apart with a CacheScope bean."),
    KEY_CHANGED_BY_WRAPPER("A wrapper of the cache changes its keys, which Bloomgate would not see."
            + " Remove the wrapper, and give that part of the key in a CacheScope bean."),
    SCOPE_LOST("Its method would run on a thread that lacks the caller's CacheScope. Register the scope's thread-local"
            + " with Micrometer's ContextRegistry, and set spring.reactor.context-propagation=auto."),
    NOT_ENABLED("Spring ignores the annotation. Put @EnableCaching on a configuration class.");

    private final String reason;

    Refusal(String reason) {
        this.reason = reason;
    }

    String message(String cache, Object use) {
        return "Cache '" + cache + "' refuses " + use + ". " + reason;
    }
}
