package io.bloomgate.e2e.spring

import java.util.function.LongFunction
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.flow.toList
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.yield
import org.springframework.cache.annotation.CacheEvict
import org.springframework.cache.annotation.Cacheable

data class Titled(val id: Long, val titles: List<String>)

/** Cached functions as a Kotlin service has them. */
open class Coroutines(private val titles: LongFunction<List<String>>) {
    @Cacheable("suspended")
    open suspend fun find(id: Long): Titled? {
        yield()
        return titles.apply(id).takeIf { it.isNotEmpty() }?.let { Titled(id, it) }
    }

    @Cacheable("suspended")
    open fun each(id: Long): Flow<String> = flow { titles.apply(id).forEach { emit(it) } }

    @CacheEvict("suspended")
    open suspend fun forget(id: Long) = yield()
}

/** Calls them for a test in Java. */
class CoroutineCalls(private val service: Coroutines) {
    fun find(id: Long) = runBlocking { service.find(id) }

    fun each(id: Long) = runBlocking { service.each(id).toList() }

    fun forget(id: Long) = runBlocking { service.forget(id) }
}
