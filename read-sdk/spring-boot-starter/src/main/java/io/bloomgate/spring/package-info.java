/** Bloomgate for Spring Boot 3 and 4: a {@code Bloomgate} bean, {@code @Cacheable}, health and meters. */
@NullMarked
package io.bloomgate.spring;

import org.jspecify.annotations.NullMarked;
