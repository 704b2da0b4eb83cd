package dev.freshet.postgres.sql;

import dev.freshet.ErrorCode;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Checks a type name that came from outside, and spells it as PostgreSQL does. */
public final class TypeNames {
    private static final Pattern FORM = Pattern.compile(
            "([a-z][a-z0-9_ ]{0,40}?) ?(?:\\( ?(\\d{1,8}) ?(?:, ?(-?\\d{1,4}) ?)?\\))?( with(?:out)? time zone)?((?: ?\\[\\d{0,9}]){0,6})");
    private static final Pattern INTERVAL =
            Pattern.compile("interval( (year|month|day|hour|minute|second)( to (month|hour|minute|second))?)?");
    private static final Map<String, String> ALIASES = Map.ofEntries(
            Map.entry("bool", "boolean"),
            Map.entry("int2", "smallint"),
            Map.entry("smallserial", "smallint"),
            Map.entry("int", "integer"),
            Map.entry("int4", "integer"),
            Map.entry("serial", "integer"),
            Map.entry("int8", "bigint"),
            Map.entry("bigserial", "bigint"),
            Map.entry("decimal", "numeric"),
            Map.entry("float4", "real"),
            Map.entry("float", "double precision"),
            Map.entry("float8", "double precision"),
            Map.entry("varchar", "character varying"),
            Map.entry("char", "character"),
            Map.entry("varbit", "bit varying"));
    private static final Set<String> SIZED = Set.of("numeric", "character", "character varying", "bit", "bit varying");
    private static final Set<String> PLAIN = Set.of(
            "boolean",
            "smallint",
            "integer",
            "bigint",
            "real",
            "double precision",
            "money",
            "oid",
            "text",
            "bpchar",
            "name",
            "jsonpath",
            "xid8",
            "bytea",
            "uuid",
            "date",
            "json",
            "jsonb",
            "xml",
            "inet",
            "cidr",
            "macaddr",
            "macaddr8",
            "pg_lsn",
            "tsvector",
            "tsquery",
            "point",
            "line",
            "lseg",
            "box",
            "path",
            "polygon",
            "circle",
            "int4range",
            "int8range",
            "numrange",
            "tsrange",
            "tstzrange",
            "daterange",
            "int4multirange",
            "int8multirange",
            "nummultirange",
            "tsmultirange",
            "tstzmultirange",
            "datemultirange");

    public static String canonical(String text) {
        return find(text)
                .orElseThrow(() ->
                        ErrorCode.BAD_RECORD.error("'" + text + "' is not one of PostgreSQL's built-in column types."));
    }

    public static Optional<String> find(String text) {
        Matcher form = FORM.matcher(text.strip().toLowerCase(Locale.ROOT).replaceAll("\\s+", " "));
        if (!form.matches()) {
            return Optional.empty();
        }
        String base = ALIASES.getOrDefault(form.group(1), form.group(1));
        String scale = form.group(3) != null ? "," + form.group(3) : base.equals("numeric") ? ",0" : "";
        String modifier = form.group(2) == null ? "" : "(" + form.group(2) + scale + ")";
        String array = form.group(5).isEmpty() ? "" : "[]";
        if (base.matches("time(stamp)?(tz)?")) {
            boolean zoned = base.endsWith("tz") || " with time zone".equals(form.group(4));
            return Optional.of(
                    base.replace("tz", "") + modifier + (zoned ? " with" : " without") + " time zone" + array);
        }
        if (modifier.isEmpty() && (base.equals("character") || base.equals("bit"))) {
            modifier = "(1)";
        }
        boolean known = SIZED.contains(base)
                || INTERVAL.matcher(base).matches()
                || (PLAIN.contains(base) && modifier.isEmpty());
        return known && form.group(4) == null ? Optional.of(base + modifier + array) : Optional.empty();
    }
}
