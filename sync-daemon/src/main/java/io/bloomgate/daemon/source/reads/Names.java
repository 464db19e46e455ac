package io.bloomgate.daemon.source.reads;

import com.alibaba.druid.sql.ast.SQLExpr;
import com.alibaba.druid.sql.ast.SQLName;
import com.alibaba.druid.sql.ast.expr.SQLBinaryOpExpr;
import com.alibaba.druid.sql.ast.expr.SQLBinaryOperator;
import com.alibaba.druid.sql.ast.expr.SQLIdentifierExpr;
import com.alibaba.druid.sql.ast.expr.SQLInListExpr;
import com.alibaba.druid.sql.ast.expr.SQLListExpr;
import com.alibaba.druid.sql.ast.expr.SQLPropertyExpr;
import io.bloomgate.daemon.source.reads.Occurrence.Column;
import io.bloomgate.daemon.source.reads.Occurrence.Equality;
import io.bloomgate.daemon.source.reads.Occurrence.Parameter;
import io.bloomgate.daemon.source.reads.Occurrence.Term;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The tables that a condition can name, by which its equalities are read. What is not certain is left out.
 *
 * @param outer those of the enclosing query
 */
record Names(List<Source> sources, @Nullable Names outer, Definitions definitions) {
    /** @param occurrence null for a view or a derived table, whose columns prove nothing */
    record Source(String alias, @Nullable Occurrence occurrence) {}

    Names inner(List<Source> inner) {
        return new Names(inner, this, definitions);
    }

    /** The equalities that hold whenever the condition does. */
    List<Equality> equalities(@Nullable SQLExpr condition) {
        List<Equality> found = new ArrayList<>();
        if (condition instanceof SQLBinaryOpExpr both && both.getOperator() == SQLBinaryOperator.BooleanAnd) {
            found.addAll(equalities(both.getLeft()));
            found.addAll(equalities(both.getRight()));
        } else if (condition instanceof SQLBinaryOpExpr is && is.getOperator() == SQLBinaryOperator.Equality) {
            equate(is.getLeft(), is.getRight(), found);
        } else if (condition instanceof SQLInListExpr in
                && !in.isNot()
                && in.getTargetList().size() == 1) {
            equate(in.getExpr(), in.getTargetList().get(0), found);
        }
        return found;
    }

    private void equate(SQLExpr left, SQLExpr right, List<Equality> found) {
        if (left instanceof SQLListExpr row
                && right instanceof SQLListExpr other
                && row.getItems().size() == other.getItems().size()) {
            for (int nth = 0; nth < row.getItems().size(); nth++) {
                equate(row.getItems().get(nth), other.getItems().get(nth), found);
            }
        } else {
            equality(term(left), term(right)).ifPresent(found::add);
        }
    }

    /** Between columns of different types or collations, equality is not transitive. */
    static Optional<Equality> equality(Optional<Term> left, Optional<Term> right) {
        return left.flatMap(one -> right.map(other -> new Equality(one, other)))
                .filter(equality -> !(equality.left() instanceof Column one && equality.right() instanceof Column other)
                        || (!one.kind().isEmpty() && one.kind().equals(other.kind())));
    }

    Optional<Term> term(SQLExpr expression) {
        if (expression instanceof SQLIdentifierExpr bare) {
            // It is not sought in the enclosing query, where it may be an alias of the select list.
            return sources.stream().anyMatch(source -> source.occurrence() == null)
                    ? Optional.empty()
                    : onlyColumn(sources, bare);
        }
        if (expression instanceof SQLPropertyExpr column && column.getOwner() instanceof SQLName table) {
            return qualified(table, column);
        }
        return Parser.parameter(expression).map(Parameter::new);
    }

    private Optional<Term> qualified(SQLName table, SQLName column) {
        List<Source> named = sources.stream()
                .filter(source -> definitions.isSameName(source.alias(), Parser.unquote(table.getSimpleName())))
                .toList();
        if (named.isEmpty()) {
            return outer == null ? Optional.empty() : outer.qualified(table, column);
        }
        Occurrence only = named.size() == 1 ? named.get(0).occurrence() : null;
        return only == null
                        || (table instanceof SQLPropertyExpr withSchema
                                && !definitions.isSameName(
                                        only.table.schema(), Parser.unquote(withSchema.getOwnerName())))
                ? Optional.empty()
                : onlyColumn(named, column);
    }

    private static Optional<Term> onlyColumn(List<Source> among, SQLName column) {
        String name = Parser.unquote(column.getSimpleName());
        List<Occurrence> having = among.stream()
                .map(Source::occurrence)
                .filter(Objects::nonNull)
                .filter(occurrence -> occurrence.has(name))
                .toList();
        return having.size() == 1 ? Optional.of(having.get(0).column(name)) : Optional.empty();
    }
}
