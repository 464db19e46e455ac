package io.bloomgate.spring;

import com.google.common.base.Throwables;
import com.google.common.hash.Hashing;
import io.bloomgate.sdk.BloomgateException;
import java.lang.reflect.Field;
import java.security.Principal;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.expression.EvaluationException;
import org.springframework.expression.Expression;
import org.springframework.expression.ParseException;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.ResponseEntity;
import org.springframework.util.ClassUtils;
import org.springframework.util.ObjectUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.ErrorResponse;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/** Recognises the values and exceptions by which one cache's methods say that there is no row. */
final class MissingAnswers {
    private static final Logger LOG = LoggerFactory.getLogger(MissingAnswers.class);
    private static final boolean HAS_WEB =
            ClassUtils.isPresent("org.springframework.web.ErrorResponse", MissingAnswers.class.getClassLoader());

    private static final boolean HAS_SERVLETS =
            HAS_WEB && ClassUtils.isPresent("jakarta.servlet.Filter", MissingAnswers.class.getClassLoader());

    /**
     * The exceptions of Spring Data, JPA, Hibernate, jOOQ, JAX-RS and {@code Optional}, and most of an application's.
     */
    private static final Pattern EXCEPTIONS = Pattern.compile(
            ".*(NotFound|NotExist).*|NoSuch(?!Bean|Method|Field).*|NoResultException|NoDataFoundException"
                    + "|EmptyResultDataAccessException|ObjectRetrievalFailureException");

    /** The fields of a class that is named like a page. Libraries have no common type for one. */
    private static final ClassValue<List<Field>> FIELDS_OF_PAGE = new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
            return TypeNames.of(type).stream().anyMatch(name -> name.matches(".*Pag(e|ing|ination).*"))
                    ? Lookalike.fieldsOf(type)
                    : List.of();
        }
    };

    private final String cache;
    private final @Nullable Class<? extends Exception> declared;
    private final @Nullable Expression missingIf;
    private final AtomicBoolean hasWarned = new AtomicBoolean();

    MissingAnswers(String cache, BloomgateProperties.Cache settings) {
        this.cache = cache;
        this.declared = settings.notFoundException();
        try {
            this.missingIf = settings.missingIf() == null
                    ? null
                    : new SpelExpressionParser().parseExpression(settings.missingIf());
        } catch (ParseException | IllegalArgumentException | IllegalStateException e) {
            throw new IllegalStateException(
                    Refusal.NO_EXPRESSION.message(cache, "its missing-if") + " " + e.getMessage());
        }
    }

    /** True for the declared exception or one that says "not found", unless the database has failed behind it. */
    boolean isNotFound(Throwable thrown) {
        return ((declared != null && declared.isInstance(thrown)) || saysSoItself(thrown)) && !isFailure(thrown);
    }

    /** True if its class or status says "not found". An application may have one class for all its errors. */
    static boolean saysSoItself(Throwable thrown) {
        return thrown instanceof Exception
                && (TypeNames.of(thrown.getClass()).stream().anyMatch(EXCEPTIONS.asMatchPredicate())
                        || (HAS_WEB && Web.isNotFound(thrown)));
    }

    /** True if the method got no answer from the database. */
    static boolean isFailure(Throwable thrown) {
        return Throwables.getCausalChain(thrown).stream()
                .anyMatch(cause -> cause instanceof SQLException || cause instanceof BloomgateException);
    }

    /** True for a value that says "not found": a 404, or an envelope that passes {@code missing-if}. */
    boolean saysNotFound(Object value) {
        return (HAS_WEB && Web.isNotFound(value)) || (missingIf != null && passes(missingIf, value));
    }

    private boolean passes(Expression test, Object value) {
        StandardEvaluationContext context = new StandardEvaluationContext();
        context.setVariable("result", value);
        try {
            return Boolean.TRUE.equals(test.getValue(context, Boolean.class));
        } catch (EvaluationException e) {
            if (hasWarned.compareAndSet(false, true)) {
                LOG.warn(
                        "The missing-if of cache '{}' counts as false for a {}: {}",
                        cache,
                        value.getClass().getName(),
                        e.getMessage());
            }
            return false;
        }
    }

    /** True for any value that a method may give for a key that has no row. */
    boolean provesNoRow(Object value) {
        return isEmpty(value) || isEmptyPage(value) || saysNotFound(value) || (HAS_WEB && Web.hasEmptyBody(value));
    }

    /** True for an empty, false or zero answer, which cannot name a key. */
    static boolean isEmpty(Object value) {
        return (ObjectUtils.isEmpty(value) && !(value instanceof CharSequence || value instanceof byte[]))
                || value.equals(false)
                || (value instanceof Iterable<?> page && !page.iterator().hasNext())
                || (value instanceof Number count && count.doubleValue() == 0);
    }

    /** A page has an empty list, and either a total of zero or no other field. */
    private static boolean isEmptyPage(Object value) {
        List<Field> fields = FIELDS_OF_PAGE.get(value.getClass());
        boolean hasNoRows = false;
        boolean hasNoTotal = fields.size() == 1;
        for (Field field : fields) {
            Object held = ReflectionUtils.getField(field, value);
            hasNoRows |= held instanceof Iterable<?> && isEmpty(held);
            hasNoTotal |= field.getName().matches("total.*|count")
                    && (held == null || (held instanceof Number total && total.longValue() <= 0));
        }
        return hasNoRows && hasNoTotal;
    }

    /** Differs between the users of web requests, as far as they can be told apart. */
    static String callersMark() {
        return Hashing.farmHashFingerprint64()
                .hashUnencodedChars(HAS_SERVLETS ? Servlets.user() : "")
                .toString();
    }

    /** Is loaded only if Spring Web and the servlet API are there. */
    private static final class Servlets {
        static String user() {
            if (!(RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes current)) {
                return "";
            }
            try {
                Principal user = current.getRequest().getUserPrincipal();
                return user != null
                        ? user.getName()
                        : Objects.toString(current.getRequest().getHeader("Authorization"), "");
            } catch (RuntimeException ended) {
                // A thread may have inherited a request that its container has since recycled.
                return "";
            }
        }
    }

    /** Is loaded only if Spring Web is there. */
    private static final class Web {
        static boolean isNotFound(Object answer) {
            if (answer instanceof ResponseEntity<?> response) {
                return isNotFound(response.getStatusCode());
            }
            if (!(answer instanceof Throwable)) {
                return false;
            }
            ResponseStatus marked = AnnotatedElementUtils.findMergedAnnotation(answer.getClass(), ResponseStatus.class);
            return answer instanceof ErrorResponse error
                    ? isNotFound(error.getStatusCode())
                    : marked != null && isNotFound(marked.code());
        }

        private static boolean isNotFound(HttpStatusCode status) {
            return status.value() == 404 || status.value() == 410;
        }

        static boolean hasEmptyBody(Object answer) {
            if (!(answer instanceof ResponseEntity<?> response)
                    || !response.getStatusCode().is2xxSuccessful()) {
                return false;
            }
            Object body = response.getBody();
            return body == null ? response.getStatusCode().value() == 204 : isEmpty(body) || isEmptyPage(body);
        }
    }
}
