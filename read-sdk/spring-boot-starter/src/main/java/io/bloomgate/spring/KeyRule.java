package io.bloomgate.spring;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.SimpleKeyGenerator;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.context.expression.MethodBasedEvaluationContext;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.ParameterNameDiscoverer;
import org.springframework.expression.BeanResolver;
import org.springframework.expression.EvaluationContext;
import org.springframework.expression.spel.ExpressionState;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.InlineList;
import org.springframework.expression.spel.ast.OpPlus;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.util.ClassUtils;

/** How one annotation makes its keys, and so where in them a filter's columns are. */
final class KeyRule {
    private static final SpelExpressionParser PARSER = new SpelExpressionParser();
    private static final ParameterNameDiscoverer NAMES = new DefaultParameterNameDiscoverer();
    private static final String TO_STRING = ".toString()";
    private static final String PATH = "#?\\w+(\\??\\.\\w+(\\(\\))?|\\.?\\[\\d+])*";
    private static final Pattern PATH_TO_A_VALUE = Pattern.compile(PATH);

    private static final Pattern CONSTANT =
            Pattern.compile("'([^']|'')*'|T\\([\\w.$]+\\)\\.\\w+|(?=(#root\\.)?(method|target|caches))" + PATH);

    /** Where the values of the filter's columns are. */
    enum Columns {
        /** They lead the key, as with {@code #id}, {@code {#id, #page}} or no expression. */
        FIRST,
        /** They follow a constant, as with {@code 'user:' + #id}. */
        AFTER_PREFIX,
        /** The key has none, so it fits only a filter with no column. */
        NONE
    }

    /** What an expression may read as {@code #root}. */
    public record Root(Method method, String methodName, List<Object> args, Object target, Class<?> targetClass) {}

    private final Method method;
    private final String text;
    private final Columns columns;

    /** Null if the key is made of the arguments, or by a generator. */
    private final @Nullable SpelExpression whole;

    private final List<SpelNode> afterPrefix;
    private final BeanResolver beans;
    private final int wholeKey;

    /** @param method as the bean's class declares it, with its parameters' names */
    KeyRule(CacheOperation operation, Method method, boolean hasSpringsGenerator, BeanFactory beans) {
        this.method = method;
        this.beans = new BeanFactoryResolver(beans);
        this.text = operation.getKey().strip();
        this.whole = text.isEmpty() ? null : PARSER.parseRaw(text);
        List<SpelNode> terms = whole == null ? List.of() : termsOf(whole.getAST());
        List<SpelNode> values = terms.stream()
                .filter(term -> !CONSTANT.matcher(term.toStringAST()).matches())
                .toList();
        if (whole == null) {
            columns = hasSpringsGenerator && operation.getKeyGenerator().isEmpty() ? Columns.FIRST : Columns.NONE;
        } else if (values.isEmpty()
                || !PATH_TO_A_VALUE.matcher(values.get(0).toStringAST()).matches()) {
            columns = Columns.NONE;
        } else if (!values.get(0).equals(terms.get(0))) {
            columns = Columns.AFTER_PREFIX;
        } else {
            // With no prefix, #a + '_' + #b may be just what a column holds, or may not.
            columns = terms.size() == 1 || whole.getAST() instanceof InlineList ? Columns.FIRST : Columns.NONE;
        }
        this.afterPrefix = columns == Columns.AFTER_PREFIX
                ? values.stream().map(KeyRule::withoutToString).toList()
                : List.of();
        boolean mayBeOneArgument =
                columns == Columns.FIRST && !method.isVarArgs() && (whole != null || method.getParameterCount() == 1);
        this.wholeKey = mayBeOneArgument ? firstColumn() : -1;
    }

    /** {@code concat} needs text, so people write {@code #id.toString()} where they mean the id. */
    private static SpelNode withoutToString(SpelNode value) {
        String text = value.toStringAST();
        return text.endsWith(TO_STRING)
                ? PARSER.parseRaw(text.substring(0, text.length() - TO_STRING.length()))
                        .getAST()
                : value;
    }

    /** The parts of a list or a concatenation. */
    private static List<SpelNode> termsOf(SpelNode node) {
        List<SpelNode> children = IntStream.range(0, node.getChildCount())
                .mapToObj(node::getChild)
                .toList();
        if (node instanceof InlineList) {
            return children;
        }
        if (node instanceof OpPlus) {
            // A sum in brackets on the right may be arithmetic, so it stays one term.
            return Stream.concat(
                            termsOf(children.get(0)).stream(), children.stream().skip(1))
                    .toList();
        }
        boolean concatenates = node instanceof CompoundExpression
                && children.stream().skip(1).allMatch(call -> call.toStringAST().startsWith("concat("));
        return concatenates
                ? Stream.concat(
                                Stream.of(children.get(0)),
                                children.stream().skip(1).map(call -> call.getChild(0)))
                        .toList()
                : List.of(node);
    }

    Columns columns() {
        return columns;
    }

    /** The position of the parameter that is the key's first column, as it is. Negative if there is none such. */
    int firstColumn() {
        if (whole == null) {
            return method.getParameterCount() > 0 ? 0 : -1;
        }
        return IntStream.range(0, method.getParameterCount())
                .filter(nth -> spellings(nth).contains(text))
                .findFirst()
                .orElse(-1);
    }

    /** The position of the parameter that is the whole key, as it is. Negative if there is none such. */
    int wholeKey() {
        return wholeKey;
    }

    /** Whether calls that differ in an argument may share an entry. */
    boolean leavesOutAnArgument() {
        return ReturnType.argumentCount(method) > 1
                && PATH_TO_A_VALUE.matcher(text).matches();
    }

    /** True if the key takes this parameter only as a whole, so that one of its elements can stand in for it. */
    boolean takesAsWhole(int parameter) {
        if (columns == Columns.NONE || whole == null) {
            return columns != Columns.NONE;
        }
        List<String> terms =
                termsOf(whole.getAST()).stream().map(SpelNode::toStringAST).toList();
        return !text.contains("caches")
                && terms.stream().anyMatch(spellings(parameter)::contains)
                && terms.stream()
                        .filter(term -> !CONSTANT.matcher(term).matches()
                                && !spellings(parameter).contains(term))
                        .allMatch(term -> PATH_TO_A_VALUE.matcher(term).matches()
                                && spellings(parameter).stream().noneMatch(name -> term.startsWith(name + ".")));
    }

    private List<String> spellings(int parameter) {
        String[] names = NAMES.getParameterNames(method);
        String own = names == null || parameter >= names.length ? "p" + parameter : names[parameter];
        return List.of("#" + own, "#p" + parameter, "#a" + parameter, "#root.args[" + parameter + "]");
    }

    /** For {@link CallersKey#columns}. */
    @Nullable
    List<?> columnsOf(Object key, Object target, Object[] arguments, @Nullable Object result) {
        if (!afterPrefix.isEmpty()) {
            ExpressionState state = new ExpressionState(contextOf(target, arguments, result));
            return afterPrefix.stream().map(value -> value.getValue(state)).toList();
        }
        // A list argument is one value, not the filter's columns: its elements may be the ids of many rows.
        boolean isListArgument = key instanceof List && !text.startsWith("{");
        return columns == Columns.NONE || isListArgument ? List.of() : null;
    }

    /** The key that Spring would make for these arguments. It needs {@link #takesAsWhole}. */
    CallersKey keyOf(Object target, Object[] arguments, String scope) {
        Object key = whole == null
                ? SimpleKeyGenerator.generateKey(arguments)
                : requireNonNull(whole.getValue(contextOf(target, arguments, null)));
        return new CallersKey(key, scope, columnsOf(key, target, arguments, null));
    }

    private EvaluationContext contextOf(Object target, Object[] arguments, @Nullable Object result) {
        Root root =
                new Root(method, method.getName(), Arrays.asList(arguments), target, ClassUtils.getUserClass(target));
        MethodBasedEvaluationContext context = new MethodBasedEvaluationContext(root, method, arguments, NAMES);
        context.setVariable("result", result);
        context.setBeanResolver(beans);
        return context;
    }
}
