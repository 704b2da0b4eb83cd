package dev.freshet.format.mysql;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.freshet.format.Format;
import dev.freshet.format.PostgresText;
import dev.freshet.format.ValueRules;
import dev.freshet.postgres.sql.ColumnType;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TypeNames;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A MySQL column type: the PostgreSQL type that holds all its values, and how Canal writes them. */
public record MysqlType(String name, List<String> arguments, boolean unsigned) {
    private static final String BYTES =
            "(var)?binary|(tiny|medium|long)?blob|geom.*|(multi)?(point|linestring|polygon)";

    public static MysqlType parse(String text) {
        try {
            return read(MysqlTokens.of(text));
        } catch (MysqlTokens.NotUnderstood unread) {
            return new MysqlType(text, List.of(), false);
        }
    }

    static MysqlType read(MysqlTokens tokens) {
        tokens.takes("NATIONAL");
        String first = tokens.name().toLowerCase(Locale.ROOT);
        tokens.takes("PRECISION");
        String name = tokens.takes("VARYING")
                ? "varchar"
                : first.equals("long") && tokens.takes("VARBINARY") ? "mediumblob" : first;
        List<String> arguments = tokens.sees("(")
                ? tokens.parenthesised().split(",").stream()
                        .map(argument -> unpadded(argument.next().text()))
                        .toList()
                : List.of();
        boolean unsigned = false;
        while (tokens.sees("UNSIGNED|ZEROFILL|SIGNED")) {
            unsigned |= !tokens.next().text().equalsIgnoreCase("SIGNED");
        }
        return new MysqlType(name, arguments, unsigned);
    }

    /** The server drops the blanks at the end of a CHAR, and of an enum's or a set's label. */
    static String unpadded(String text) {
        return text.replaceFirst("(?<! ) ++$", "");
    }

    /** What the type is under the character set binary. */
    MysqlType asBytes() {
        return isText() ? new MysqlType(name.matches("n?char|character") ? "binary" : "blob", arguments, false) : this;
    }

    /** In DDL, a type without parameters has MySQL's defaults. In TiCDC's rows, it may have any. */
    MysqlType withDefaults() {
        if (!arguments.isEmpty()) {
            return this;
        }
        String given = name.matches("decimal|dec|numeric|fixed")
                ? "10"
                : name.equals("bit") ? "1" : name.matches("datetime|timestamp") ? "0" : "";
        return given.isEmpty() ? this : new MysqlType(name, List.of(given), unsigned);
    }

    /** Null for a type that is not known. */
    @Nullable
    public String postgres() {
        String size = arguments.isEmpty() ? "" : "(" + String.join(",", arguments) + ")";
        String type = switch (name) {
            case "tinyint", "bool", "boolean", "int1" -> "smallint";
            case "smallint", "int2" -> unsigned ? "integer" : "smallint";
            case "mediumint", "int3", "year" -> "integer";
            case "int", "integer", "int4" -> unsigned ? "bigint" : "integer";
            case "bigint", "int8" -> unsigned ? "numeric(20,0)" : "bigint";
            case "serial" -> "numeric(20,0)";
            case "decimal", "dec", "numeric", "fixed" -> "numeric" + size;
            case "float", "float4" ->
                arguments.size() == 1 && arguments.get(0).matches("2[5-9]|[3-5]\\d") ? "double precision" : "real";
            case "double", "real", "float8" -> "double precision";
            case "bit" -> "bit varying" + size;
            case "date" -> "date";
            case "datetime" -> "timestamp" + size;
            case "timestamp" -> "timestamptz" + size;
            case "time" -> "interval";
            case "json" -> "jsonb";
            case "uuid" -> "uuid";
            case "inet4", "inet6" -> "inet";
            default ->
                name.matches(BYTES)
                        ? "bytea"
                        : name.matches("n?(var)?char|character|(tiny|medium|long)?text|long|enum|set|vector")
                                ? "text"
                                : "";
        };
        return TypeNames.find(type).orElse(null);
    }

    /** As {@link #parse} reads it. */
    String text() {
        String listed =
                Sql.list(arguments, argument -> isLabelled() ? Sql.literal(argument.replace("\\", "\\\\")) : argument);
        return name + (arguments.isEmpty() ? "" : "(" + listed + ")") + (unsigned ? " unsigned" : "");
    }

    /** For values as Canal writes them, in a column of the given type. */
    public Format.ValueReader reader(ColumnType column, ValueRules rules) {
        if (name.matches(BYTES) && column.name().equals("bytea")) {
            // The binlog leaves out the zeros that fill a BINARY(n).
            int length = name.equals("binary") && !arguments.isEmpty()
                    ? Math.min(255, Integer.parseInt(arguments.get(0)))
                    : 0;
            return value -> bytes(
                    value.text() + "\0".repeat(Math.max(0, length - value.text().length())));
        }
        if (name.matches("uuid|inet[46]")) {
            // The binlog has 4 or 16 bytes, of which Canal makes a string.
            return value -> {
                if (!value.text().matches("[-\\p{XDigit}]{32,36}|\\p{XDigit}*[.:][.:\\p{XDigit}]+")) {
                    throw ValueRules.refusal("Canal sends the bytes of a " + name
                            + " as text, which loses some of them; " + "add the column to the source's skip-columns");
                }
                return value.text();
            };
        }
        if (name.equals("bit") && column.base().startsWith("bit")) {
            return value -> bits(new BigInteger(value.text()));
        }
        if (isLabelled() && column.isString()) {
            return value ->
                    value.text().matches("\\d+") ? labels(new BigInteger(value.text())) : rules.text(value.text());
        }
        if (column.base().equals("timestamp with time zone")) {
            return value -> rules.timestamp(value.text());
        }
        return column.base().matches("date|timestamp.*")
                ? value -> rules.date(value.text())
                : value -> rules.text(value.text());
    }

    /** What older rows hold in a new NOT NULL column that has no default. */
    MysqlTokens.Token zero() {
        String type = requireNonNullElse(postgres(), "");
        if (name.equals("enum") && !arguments.isEmpty()) {
            return new MysqlTokens.Token(MysqlTokens.Kind.STRING, arguments.get(0));
        }
        String text = switch (name) {
            case "date", "datetime", "timestamp" -> "0000-00-00";
            case "json" -> "null";
            case "uuid" -> "0".repeat(32);
            case "inet4" -> "0.0.0.0";
            case "inet6" -> "::";
            default -> type.matches("text|bytea") ? "" : "0";
        };
        return new MysqlTokens.Token(text.equals("0") ? MysqlTokens.Kind.NUMBER : MysqlTokens.Kind.STRING, text);
    }

    /** Two labels of an enum or a set cannot be equal, under any collation. */
    public boolean isText() {
        return "text".equals(postgres()) && !isLabelled();
    }

    boolean isLabelled() {
        return name.equals("enum") || name.equals("set");
    }

    String bits(BigInteger number) {
        return PostgresText.bits(number, arguments.isEmpty() ? 0 : Math.min(64, Integer.parseInt(arguments.get(0))));
    }

    /** An enum is sent as its label's number, from 1, and a set as a mask. */
    private String labels(BigInteger number) {
        if (number.signum() == 0) {
            return "";
        }
        if (name.equals("enum")
                ? number.compareTo(BigInteger.valueOf(arguments.size())) > 0
                : number.bitLength() > arguments.size()) {
            throw ValueRules.refusal("the labels of the " + name + " are not known, or " + number
                    + " is past them; give the table's ddl "
                    + "under the source's tables, or set the changefeed's content-compatible");
        }
        return name.equals("enum")
                ? arguments.get(number.intValue() - 1)
                : IntStream.range(0, arguments.size())
                        .filter(number::testBit)
                        .mapToObj(arguments::get)
                        .collect(joining(","));
    }

    /** One character a byte. */
    private static String bytes(String text) {
        if (!StandardCharsets.ISO_8859_1.newEncoder().canEncode(text)) {
            throw ValueRules.refusal("a binary value holds a character that is no byte");
        }
        return PostgresText.bytes(text.getBytes(StandardCharsets.ISO_8859_1));
    }
}
