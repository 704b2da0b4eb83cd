package dev.freshet.event;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.freshet.postgres.sql.Sql;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Which rows a partition holds. Values are in PostgreSQL's input syntax, one for each partition column. */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "kind")
@JsonSubTypes({
    @JsonSubTypes.Type(name = "Range", value = Bounds.Range.class),
    @JsonSubTypes.Type(name = "Values", value = Bounds.Values.class),
    @JsonSubTypes.Type(name = "Rest", value = Bounds.Rest.class),
    @JsonSubTypes.Type(name = "Unknown", value = Bounds.Unknown.class)
})
public sealed interface Bounds {
    /**
     * From inclusive to exclusive. An empty bound is open, and a short one is followed by MAXVALUE.
     *
     * @param nullsFirst whether NULL sorts below every value, as in MySQL, or belongs to no range
     */
    record Range(
            @JsonProperty("from") List<String> from,
            @JsonProperty("to") List<String> to,
            @JsonProperty("nullsFirst") boolean nullsFirst)
            implements Bounds {
        public static Range of(@Nullable String from, @Nullable String to) {
            return new Range(from == null ? List.of() : List.of(from), to == null ? List.of() : List.of(to), false);
        }

        public String predicate(List<String> columns) {
            List<String> conditions = new ArrayList<>();
            if (!from.isEmpty()) {
                conditions.add(
                        columns.size() == 1
                                ? columns.get(0) + " >= " + Sql.literal(from.get(0))
                                : "(" + below(columns, from) + ") IS NOT TRUE");
            }
            if (!to.isEmpty()) {
                conditions.add(
                        columns.size() == 1 && !from.isEmpty()
                                ? columns.get(0) + " < " + Sql.literal(to.get(0))
                                : below(columns, to));
            }
            if (conditions.isEmpty() && !nullsFirst) {
                conditions.add(columns.get(0) + " IS NOT NULL");
            }
            return "(" + Sql.all(conditions, Function.identity()) + ")";
        }

        private String below(List<String> columns, List<String> bound) {
            if (bound.isEmpty()) {
                return columns.isEmpty() ? "false" : "true";
            }
            String column = columns.get(0);
            String value = Sql.literal(bound.get(0));
            String less = column + " < " + value + (nullsFirst ? " OR " + column + " IS NULL" : "");
            String rest = below(columns.subList(1, columns.size()), bound.subList(1, bound.size()));
            return columns.size() == 1
                    ? "(" + less + ")"
                    : Sql.of("(${less} OR ${column} = ${value} AND ${rest})")
                            .with("less", less)
                            .with("column", column)
                            .with("value", value)
                            .with("rest", rest)
                            .text();
        }
    }

    /** A list of tuples, in which null is NULL. */
    record Values(@JsonProperty("tuples") List<List<@Nullable String>> tuples) implements Bounds {
        public static Values of(List<@Nullable String> values) {
            List<List<@Nullable String>> tuples = new ArrayList<>();
            for (String value : values) {
                tuples.add(Collections.singletonList(value));
            }
            return new Values(tuples);
        }

        public Bounds lowered() {
            return new Values(tuples.stream()
                    .map(tuple -> tuple.stream()
                            .<@Nullable String>map(value -> value == null ? null : value.toLowerCase(Locale.ROOT))
                            .toList())
                    .toList());
        }

        public String predicate(List<String> columns) {
            return Sql.any(
                    tuples,
                    tuple -> Sql.all(
                            IntStream.range(0, columns.size()).boxed().toList(),
                            at -> columns.get(at)
                                    + (tuple.get(at) == null ? " IS NULL" : " = " + Sql.literal(tuple.get(at)))));
        }
    }

    /** The rows that no other partition takes. */
    record Rest() implements Bounds {}

    /** The service cannot tell which rows are in it. */
    record Unknown() implements Bounds {}

    /** Whether the bounds alone say which rows are in the partition. */
    default boolean isExplicit() {
        return this instanceof Range || this instanceof Values;
    }

    /** The same rows in fewer bounds, where one range ends as another begins. */
    static List<Bounds> joined(Collection<Bounds> all) {
        Deque<Bounds> joined = new ArrayDeque<>();
        for (Bounds next : all) {
            if (joined.peekLast() instanceof Range last
                    && next instanceof Range range
                    && !range.from().isEmpty()
                    && last.to().equals(range.from())) {
                joined.removeLast();
                joined.add(new Range(last.from(), range.to(), last.nullsFirst()));
            } else {
                joined.add(next);
            }
        }
        return List.copyOf(joined);
    }

    /** The condition on these columns for a row to be in any of the explicit bounds. */
    static String predicate(Collection<Bounds> union, List<String> columns) {
        return Sql.any(
                union,
                bounds -> bounds instanceof Range range
                        ? range.predicate(columns)
                        : ((Values) bounds).predicate(columns));
    }
}
