package io.bloomgate.daemon.source.reads;

import com.alibaba.druid.sql.ast.SQLExpr;
import com.alibaba.druid.sql.ast.SQLName;
import com.alibaba.druid.sql.ast.SQLObject;
import com.alibaba.druid.sql.ast.SQLStatement;
import com.alibaba.druid.sql.ast.expr.SQLMethodInvokeExpr;
import com.alibaba.druid.sql.ast.expr.SQLVariantRefExpr;
import com.alibaba.druid.sql.ast.statement.SQLCallStatement;
import com.alibaba.druid.sql.ast.statement.SQLDeleteStatement;
import com.alibaba.druid.sql.ast.statement.SQLExprTableSource;
import com.alibaba.druid.sql.ast.statement.SQLInsertStatement;
import com.alibaba.druid.sql.ast.statement.SQLJoinTableSource;
import com.alibaba.druid.sql.ast.statement.SQLJoinTableSource.JoinType;
import com.alibaba.druid.sql.ast.statement.SQLReplaceStatement;
import com.alibaba.druid.sql.ast.statement.SQLSelectQueryBlock;
import com.alibaba.druid.sql.ast.statement.SQLSelectStatement;
import com.alibaba.druid.sql.ast.statement.SQLSetStatement;
import com.alibaba.druid.sql.ast.statement.SQLTableSource;
import com.alibaba.druid.sql.ast.statement.SQLUpdateStatement;
import com.alibaba.druid.sql.ast.statement.SQLWithSubqueryClause;
import com.alibaba.druid.sql.dialect.mysql.ast.expr.MySqlJSONTableExpr;
import com.alibaba.druid.sql.dialect.mysql.ast.statement.MySqlSelectQueryBlock;
import com.alibaba.druid.sql.dialect.mysql.visitor.MySqlASTVisitorAdapter;
import com.google.common.collect.Sets;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.source.reads.Names.Source;
import io.bloomgate.daemon.source.reads.Occurrence.Equality;
import io.bloomgate.daemon.source.sql.SqlTokens;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The places where the parser finds a table in a statement, each with the equalities that restrict it.
 *
 * <p>A {@code WHERE} restricts the tables of its own query block, an inner join's {@code ON} its operands, and an outer
 * join's only the side that may be null. Nothing restricts a subquery or a derived table from outside, so a
 * {@code LIMIT}, a group or a window in one cannot bring other rows into play.
 */
final class Occurrences {
    /** Bounds the time that a proof takes. A server joins at most 61 tables. */
    private static final int MAX_PROVEN = 64;

    private static final Set<JoinType> INNER =
            Set.of(JoinType.COMMA, JoinType.JOIN, JoinType.INNER_JOIN, JoinType.CROSS_JOIN, JoinType.STRAIGHT_JOIN);

    /** With these, a name may mean another table, or the parser's tree may differ from the server's. */
    private static final Pattern PROVES_NOTHING = Pattern.compile("\\b(WITH|NATURAL|XOR)\\b|\\| \\||: =");

    private final String schema;
    private final Definitions definitions;
    private final List<Occurrence> occurrences = new ArrayList<>();
    private final List<TableName> known = new ArrayList<>();
    private final List<TableName> unknown = new ArrayList<>();
    private final Set<TableName> commonTables = new HashSet<>();
    private final Set<SQLObject> blocks = Sets.newIdentityHashSet();
    private int joinConditions;
    private boolean isProof = true;

    private Occurrences(String sql, String schema, Definitions definitions) {
        this.schema = schema;
        this.definitions = definitions;
        Parser.parse(sql).forEach(statement -> walk(statement, new Names(List.of(), null, definitions)));
        SqlTokens tokens = SqlTokens.readings(List.of(sql), schema, true).get(0);
        if (count(tokens, "SELECT") != blocks.size()) {
            throw Parser.notUnderstood();
        }
        // Druid merges the conditions of joins that are nested with no parentheses.
        isProof &= count(tokens, "ON") == joinConditions
                && !PROVES_NOTHING.matcher(tokens.words(0)).find();
    }

    static Occurrences ofShape(String shape, String schema, Definitions definitions) {
        return new Occurrences(Parser.withMarkers(shape), schema, definitions);
    }

    static Occurrences ofView(String select, String schema, Definitions definitions) {
        return new Occurrences(select, schema, definitions);
    }

    /** Those whose restrictions can be trusted. */
    List<Occurrence> proven() {
        return isProof && occurrences.size() <= MAX_PROVEN ? occurrences : List.of();
    }

    /** The tables and views that the catalogue has. */
    List<TableName> known() {
        return known;
    }

    /** The names that are neither in the catalogue nor those of common table expressions. */
    List<TableName> unknown() {
        return unknown.stream()
                .filter(name -> !commonTables.contains(name.lowerCase()))
                .toList();
    }

    private static long count(SqlTokens tokens, String keyword) {
        return IntStream.range(0, tokens.size())
                .filter(at -> tokens.keyword(at).equals(keyword))
                .count();
    }

    /** Finds the query blocks and tables below a node. */
    private void walk(@Nullable SQLObject node, Names names) {
        if (node == null) {
            return;
        }
        node.accept(new MySqlASTVisitorAdapter() {
            @Override
            public void preVisit(SQLObject each) {
                if (each instanceof SQLStatement statement) {
                    checkKind(statement);
                } else if (each instanceof SQLWithSubqueryClause.Entry common) {
                    commonTables.add(new TableName(schema, Parser.unquote(common.getAlias())).lowerCase());
                }
            }

            @Override
            public boolean visit(MySqlSelectQueryBlock block) {
                return visit((SQLSelectQueryBlock) block);
            }

            @Override
            public boolean visit(SQLSelectQueryBlock block) {
                addBlock(block, names);
                return false;
            }

            @Override
            public boolean visit(SQLExprTableSource written) {
                sources(written, names, List.of());
                return false;
            }
        });
    }

    private void checkKind(SQLStatement statement) {
        if (statement instanceof SQLInsertStatement
                || statement instanceof SQLReplaceStatement
                || statement instanceof SQLUpdateStatement
                || statement instanceof SQLDeleteStatement
                || statement instanceof SQLCallStatement) {
            isProof = false;
        } else if (!(statement instanceof SQLSelectStatement || statement instanceof SQLSetStatement)) {
            throw new Untraceable("It is neither a query nor a write.");
        }
    }

    private void addBlock(SQLSelectQueryBlock block, Names outer) {
        if (!blocks.add(block)) {
            return;
        }
        List<Source> sources = block.getFrom() == null ? List.of() : sources(block.getFrom(), outer, List.of());
        Names names = outer.inner(sources);
        restrict(sources, names.equalities(block.getWhere()));
        block.getSelectList().forEach(item -> walk(item, names));
        Stream.of(block.getWhere(), block.getGroupBy(), block.getOrderBy()).forEach(clause -> walk(clause, names));
    }

    /** @param earlier the sources to its left, which a lateral derived table can name */
    private List<Source> sources(SQLTableSource from, Names outer, List<Source> earlier) {
        if (from instanceof SQLJoinTableSource join) {
            return joined(join, outer, earlier);
        }
        String alias = Parser.unquote(Objects.requireNonNullElse(from.getAlias(), ""));
        if (!(from instanceof SQLExprTableSource table)) {
            walk(from, outer);
        } else if (table.getExpr() instanceof SQLName name) {
            return List.of(table(table, Parser.unquote(name.getSimpleName()), alias));
        } else if (table.getExpr() instanceof MySqlJSONTableExpr
                || table.getExpr() instanceof SQLVariantRefExpr
                || (table.getExpr() instanceof SQLMethodInvokeExpr call
                        && call.getMethodName().equalsIgnoreCase("LATERAL"))) {
            walk(table.getExpr(), outer.inner(earlier));
        } else {
            throw Parser.notUnderstood();
        }
        return List.of(new Source(alias, null));
    }

    private Source table(SQLExprTableSource written, String name, String alias) {
        TableName wanted =
                new TableName(written.getSchema() == null ? schema : Parser.unquote(written.getSchema()), name);
        TableName table = definitions.find(wanted).orElse(null);
        Occurrence occurrence = null;
        if (table != null) {
            known.add(table);
            Dependencies.checkCount(known.size());
            occurrence = Definitions.isOfServer(table.schema())
                    ? null
                    : definitions
                            .outline(table)
                            .map(outline -> new Occurrence(table, outline))
                            .orElse(null);
        } else if (!written.getExpr().toString().toLowerCase(Locale.ROOT).equals("dual")) {
            unknown.add(wanted);
        }
        if (occurrence != null) {
            occurrences.add(occurrence);
        }
        return new Source(alias.isEmpty() ? name : alias, occurrence);
    }

    private List<Source> joined(SQLJoinTableSource join, Names outer, List<Source> earlier) {
        List<Source> left = sources(join.getLeft(), outer, earlier);
        List<Source> right = sources(join.getRight(), outer, concat(earlier, left));
        List<Source> both = concat(left, right);
        Names names = outer.inner(both);
        List<Equality> equalities = names.equalities(join.getCondition());
        for (SQLExpr column : join.getUsing()) {
            Names.equality(outer.inner(left).term(column), outer.inner(right).term(column))
                    .ifPresent(equalities::add);
        }
        JoinType type = join.getJoinType();
        if (type == JoinType.RIGHT_OUTER_JOIN) {
            restrict(left, equalities);
        } else if (type == JoinType.LEFT_OUTER_JOIN) {
            restrict(right, equalities);
        } else if (INNER.contains(type)) {
            restrict(both, equalities);
        }
        // Druid lets a comma bind as tightly as JOIN. That moves a right join's nullable side, and hides outer names.
        if (type != JoinType.COMMA && hasComma(join.getLeft())) {
            isProof &= type != JoinType.RIGHT_OUTER_JOIN && outer.outer() == null;
        }
        joinConditions += join.getCondition() == null ? 0 : 1;
        walk(join.getCondition(), names);
        return both;
    }

    private static boolean hasComma(SQLTableSource from) {
        return from instanceof SQLJoinTableSource join
                && (join.getJoinType() == JoinType.COMMA || hasComma(join.getLeft()));
    }

    private static void restrict(List<Source> sources, List<Equality> equalities) {
        for (Source source : sources) {
            if (source.occurrence() != null) {
                source.occurrence().restrictions.addAll(equalities);
            }
        }
    }

    private static List<Source> concat(List<Source> first, List<Source> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
