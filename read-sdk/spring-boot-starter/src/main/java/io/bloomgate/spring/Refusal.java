package io.bloomgate.spring;

/** The uses of Spring's cache that cannot be kept safe, each with its way out. */
enum Refusal {
    NO_SYNC("A lookup and a later put can store a stale value, and pass by the filter and the lease."
            + " Use @Cacheable(sync = true), or Cache.get(key, loader)."),
    PUT("A put can overwrite a newer value or store an uncommitted one. Use @CacheEvict: the next read loads the row."),
    CLEAR("Entries are stored by row and cannot be cleared together. Evict by key, or give the cache a new name."),
    KEY_OF_NO_COLUMN(
            "On a filter the key must begin with the filter's columns, as they are stored. Leave out the key and put"
                    + " those arguments first; or list all that the result depends on, as in key = \"{#post.id, #page}\"."),
    KEY_OF_NO_TEXT("A key is made of numbers, strings, UUIDs, byte arrays, booleans, enums and times."
            + " List all that the result depends on, as in key = \"{#id, #page.pageNumber, #page.pageSize}\"."),
    EXCEPTION_CANNOT_BE_MADE(
            "Its not-found-exception must be a RuntimeException whose constructor takes nothing, or a message."),
    EXCEPTION_AND_NULL(
            "The cache has a not-found-exception, and this method answers a missing row with null or an empty"
                    + " Optional. Give each a cache of its own."),
    NO_VALUE_TYPE("The class of its values is not known, and is never taken from Redis. Use the cache"
            + " on a @Cacheable method, or set the cache's value-type or codec."),
    VALUE_NOT_KEPT("Its values would not come back as they were loaded. Change their type, or set the cache's codec."),
    TWO_VALUE_TYPES("Another method caches a different type under this name. Give each type a cache of its own."),
    NO_ABSENT("The filter answers null for an absent key, which callers of this return type do not expect."
            + " Wrap it in Optional."),
    NOT_BLOCKING("The method must return its value. For futures and publishers, use GatedCache.getAsync."),
    INSIDE_TRANSACTION("Its own transaction begins before the cache is asked, so nothing would ever be cached."
            + " Use @EnableCaching(order = Ordered.LOWEST_PRECEDENCE - 1)."),
    NOT_ENABLED("Spring ignores the annotation. Put @EnableCaching on a configuration class."),
    NOT_LISTED("It is not under bloomgate.caches. Set its filter or ttl there, or declare a @Primary CacheManager for"
            + " other caches and name " + GateCaches.BEAN_NAME + " on Bloomgate's.");

    private final String reason;

    Refusal(String reason) {
        this.reason = reason;
    }

    String message(String cache, Object use) {
        return "Cache '" + cache + "' refuses " + use + ". " + reason;
    }
}
