package io.bloomgate.daemon.source.reads;

import com.google.common.base.Ascii;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Multiset;
import io.bloomgate.daemon.config.DatabaseUrl;
import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.config.TablePattern;
import io.bloomgate.format.Question;
import io.bloomgate.format.Reading;
import io.bloomgate.format.Reading.Advice;
import io.bloomgate.format.Reading.Scope;
import io.bloomgate.format.Reading.Use;
import io.bloomgate.format.Tables;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Works out the reply to a question.
 *
 * @param servers all that the daemon follows, since a filter's tables may be on any of them
 * @param url the one whose schema a filter's settings leave out
 */
record Answers(List<? extends Definitions> servers, List<FilterSpec> filters, DatabaseUrl url) {
    private static final int MAX_WHY_CHARS = 500;
    private static final int MAX_CHANGES = 2_000;

    /** A single statement about the session, with no subquery and no call. */
    private static final Pattern READS_NOTHING = Pattern.compile("(?is)\\s*(?:(?:SET(?!\\s+STATEMENT\\b)|USE|SAVEPOINT"
            + "|RELEASE|ROLLBACK|COMMIT|START|SHOW\\s+(?:\\w+\\s+)?(?:VARIABLES|WARNINGS)"
            + "|SHOW\\s+(?:GLOBAL\\s+|SESSION\\s+)?STATUS)\\b(?!.*\\bFOR\\b)[^(;]*+|BEGIN)[;\\s]*+");

    /** @param here the server that the statement ran on */
    Reading answer(Question question, Definitions here) {
        Optional<FilterSpec> filter = filters.stream()
                .filter(each -> each.filter().equals(question.filter()))
                .findFirst();
        try {
            if (question.shape().isEmpty()) {
                return ofFilter(
                        question,
                        filter.orElseThrow(() -> new Untraceable("The daemon has no such filter, or is changing it.")));
            }
            return READS_NOTHING.matcher(question.shape()).matches()
                    ? reading(question, List.of(), List.of())
                    : question.server().isEmpty() ? ofReplica(question, filter) : ofStatement(question, filter, here);
        } catch (Untraceable e) {
            String why = Ascii.truncate(String.valueOf(e.getMessage()), MAX_WHY_CHARS, "...");
            return Reading.unknown(question.id(), e.scope(), why);
        } catch (StackOverflowError e) {
            // A long chain of operators nests as deeply as parentheses do.
            return Reading.unknown(question.id(), Scope.EVERY_TABLE, "It is nested too deeply.");
        }
    }

    private Reading ofFilter(Question question, FilterSpec filter) {
        List<Use> uses = new ArrayList<>();
        filter.tables().forEach(own -> uses.addAll(usesOf(own, filter.excluded())));
        filter.joins().stream()
                .map(path -> path.table())
                .distinct()
                .forEach(joined -> uses.addAll(usesOf(joined, List.of())));
        return reading(question, uses, List.of());
    }

    private List<Use> usesOf(TablePattern pattern, List<TablePattern> excluded) {
        List<Use> uses = new ArrayList<>();
        for (Definitions server : servers) {
            Dependencies dependencies = new Dependencies(server);
            dependencies.addAll(pattern, excluded);
            uses.addAll(dependencies.uses());
        }
        if (uses.isEmpty()) {
            throw new Untraceable("The daemon sees no table that matches " + pattern + ".");
        }
        if (pattern.schema().wild() || pattern.table().wild()) {
            // DDL may make a further table that matches, whose changes the entry would not follow.
            uses.add(new Use(pattern.toString(), List.of(Tables.DEFINITIONS), null));
        }
        return uses;
    }

    /** A declared replica does not say whose it is, so each server counts that could have run the statement. */
    private Reading ofReplica(Question question, Optional<FilterSpec> filter) {
        List<? extends Definitions> able = servers.stream()
                .filter(server -> Occurrences.ofShape(question.shape(), question.schema(), server)
                        .unknown()
                        .isEmpty())
                .toList();
        List<Reading> each = (able.isEmpty() ? servers : able)
                .stream().map(server -> ofStatement(question, filter, server)).toList();
        return reading(
                question,
                each.stream().flatMap(one -> one.uses().stream()).toList(),
                each.get(0).advice());
    }

    private Reading ofStatement(Question question, Optional<FilterSpec> filter, Definitions here) {
        List<Words> words = Words.of(question.shape(), question.schema());
        Occurrences parsed = Occurrences.ofShape(question.shape(), question.schema(), here);
        Multiset<TableName> named = LinkedHashMultiset.create();
        words.forEach(each -> each.tables().forEach(word -> named.addAll(here.named(word))));
        Multiset<TableName> found = HashMultiset.create();
        parsed.proven().forEach(occurrence -> found.add(occurrence.table));

        // A word that the parser did not take for a table may be a read that it overlooked.
        List<Coverage> reads = parsed.proven().stream()
                .filter(occurrence -> named.count(occurrence.table) == found.count(occurrence.table))
                .map(occurrence -> new Coverage(occurrence, here.foldsNames()))
                .toList();
        Set<TableName> others = new LinkedHashSet<>(named);
        others.addAll(parsed.known());
        reads.forEach(read -> others.remove(read.subject.table));

        Dependencies dependencies = new Dependencies(here);
        reads.forEach(read -> dependencies.add(
                read.subject.table, filter.flatMap(read::keyParameters).orElse(null)));
        others.forEach(table -> dependencies.add(table, null));
        words.forEach(dependencies::addCalls);
        List<Use> uses = new ArrayList<>(dependencies.uses());
        parsed.unknown().stream().distinct().forEach(name -> uses.addAll(usesOfShards(name)));

        Advisor advisor = new Advisor(reads, filters, url, here);
        List<Advice> advice = question.filter().isEmpty() && others.isEmpty()
                ? advisor.forNoFilter()
                : filter.map(advisor::forFilter).orElse(List.of());
        return reading(question, uses, advice);
    }

    /** Takes a name that no table has, such as {@code t_order}, for the tables of a filter's {@code t_order_*}. */
    private List<Use> usesOfShards(TableName logical) {
        Pattern shards =
                Pattern.compile(Pattern.quote(logical.table()) + "_?(\\*|\\{[\\d.]+})", Pattern.CASE_INSENSITIVE);
        List<Use> uses = filters.stream()
                .flatMap(FilterSpec::allTables)
                .distinct()
                .filter(pattern -> pattern.table().wild()
                        && shards.matcher(pattern.table().text()).matches())
                .flatMap(pattern -> usesOf(pattern, List.of()).stream())
                .toList();
        if (uses.isEmpty()) {
            throw new Untraceable("It reads " + logical + ", which the daemon does not see. Unless that is a temporary"
                    + " table, GRANT SELECT ON " + logical.quoted() + " to the daemon's account.");
        }
        return uses;
    }

    private static Reading reading(Question question, List<Use> uses, List<Advice> advice) {
        List<Use> distinct = uses.stream().distinct().toList();
        Dependencies.checkCount(distinct.size());
        if (distinct.stream().mapToInt(use -> use.changes().size()).sum() > MAX_CHANGES) {
            throw new Untraceable("More than " + MAX_CHANGES + " kinds of change cascade to the tables that it reads.");
        }
        return new Reading(question.id(), Scope.TABLES, distinct, advice, "");
    }
}
