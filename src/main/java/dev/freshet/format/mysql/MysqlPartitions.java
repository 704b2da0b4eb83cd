package dev.freshet.format.mysql;

import dev.freshet.event.Bounds;
import dev.freshet.event.Partition;
import dev.freshet.event.Partitioning;
import dev.freshet.event.TableChange;
import dev.freshet.format.ValueRules;
import dev.freshet.postgres.sql.TableName;
import java.time.DateTimeException;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads MySQL's PARTITION BY and its partition definitions. What it cannot put in bounds is opaque, never guessed. */
record MysqlPartitions(ValueRules rules) {

    /** What follows PARTITION BY. */
    TableChange.Repartition clause(TableName table, MysqlTokens tokens) {
        boolean range = tokens.takes("RANGE");
        Partitioning partitioning = Partitioning.OPAQUE;
        if (range || tokens.takes("LIST")) {
            tokens.takes("COLUMNS");
            partitioning = partitioning(
                    range ? Partitioning.Kind.SUCCESSIVE_RANGE : Partitioning.Kind.LIST, tokens.parenthesised());
        }
        tokens.upTo("(", "PARTITION");
        // TiDB's INTERVAL leaves the partitions to the server.
        return tokens.atEnd()
                ? new TableChange.Repartition(table, Partitioning.OPAQUE, List.of())
                : new TableChange.Repartition(table, partitioning, definitions(tokens));
    }

    /** The parenthesised list that comes next. */
    List<Partition> definitions(MysqlTokens tokens) {
        return tokens.parenthesised().split(",").stream().map(this::definition).toList();
    }

    private static Partitioning partitioning(Partitioning.Kind kind, MysqlTokens expression) {
        Partitioning.BoundFunction function = function(expression);
        MysqlTokens columns = function == null ? expression : expression.parenthesised();
        if (columns.sees("(")) {
            return Partitioning.OPAQUE;
        }
        List<String> names = columns.names();
        return columns.atEnd() && expression.atEnd() ? new Partitioning(kind, names, function) : Partitioning.OPAQUE;
    }

    private Partition definition(MysqlTokens tokens) {
        tokens.expect("PARTITION");
        String name = tokens.name();
        try {
            return new Partition(name, bounds(tokens));
        } catch (MysqlTokens.NotUnderstood | DateTimeException expression) {
            return new Partition(name, new Bounds.Unknown());
        }
    }

    private Bounds bounds(MysqlTokens tokens) {
        if (tokens.takes("VALUES", "LESS", "THAN")) {
            List<String> to = new ArrayList<>();
            for (MysqlTokens value : tokens.sees("MAXVALUE")
                    ? List.of(tokens)
                    : tokens.parenthesised().split(",")) {
                if (value.sees("MAXVALUE")) {
                    break;
                }
                to.add(Optional.ofNullable(value(value)).orElseThrow(MysqlTokens.NotUnderstood::new));
            }
            return new Bounds.Range(List.of(), to, true);
        }
        if (tokens.takes("DEFAULT")) {
            return new Bounds.Rest();
        }
        tokens.expect("VALUES", "IN");
        List<List<@Nullable String>> tuples = new ArrayList<>();
        for (MysqlTokens item : tokens.parenthesised().split(",")) {
            if (item.sees("DEFAULT")) {
                return new Bounds.Rest();
            }
            List<@Nullable String> tuple = new ArrayList<>();
            (item.sees("(") ? item.parenthesised().split(",") : List.of(item))
                    .forEach(value -> tuple.add(value(value)));
            tuples.add(tuple);
        }
        return new Bounds.Values(tuples);
    }

    private @Nullable String value(MysqlTokens tokens) {
        Partitioning.BoundFunction function = function(tokens);
        String value;
        if (function != null) {
            value = String.valueOf(evaluate(function, String.valueOf(value(tokens.parenthesised()))));
        } else if (tokens.takes("NULL")) {
            value = null;
        } else {
            String sign = tokens.takes("-") ? "-" : "";
            MysqlTokens.Token token = tokens.next();
            if (token.kind() != MysqlTokens.Kind.NUMBER && token.kind() != MysqlTokens.Kind.STRING) {
                throw new MysqlTokens.NotUnderstood();
            }
            value = sign + token.text();
        }
        tokens.expectEnd();
        return value;
    }

    /** Takes the function's name, if a call of one that bounds can be written in comes next. */
    private static Partitioning.@Nullable BoundFunction function(MysqlTokens tokens) {
        return tokens.sees("YEAR|TO_DAYS|UNIX_TIMESTAMP", "(")
                ? Partitioning.BoundFunction.valueOf(tokens.name().toUpperCase(Locale.ROOT))
                : null;
    }

    private long evaluate(Partitioning.BoundFunction function, String literal) {
        LocalDateTime time = ValueRules.localTime(literal);
        return switch (function) {
            case YEAR -> time.getYear();
            case TO_DAYS -> time.toLocalDate().toEpochDay() + Partitioning.BoundFunction.EPOCH_DAYS;
            case UNIX_TIMESTAMP -> time.atZone(rules.timeZone()).toEpochSecond();
        };
    }
}
