package dev.freshet.source.catalog;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.freshet.event.ColumnDefinition;
import dev.freshet.event.ColumnOrigin;
import dev.freshet.event.Doubt;
import dev.freshet.event.DoubtCode;
import dev.freshet.postgres.sql.ColumnType;
import dev.freshet.postgres.sql.TypeNames;
import dev.freshet.source.connection.SourceCatalog;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Which type each of the source's columns has in its mirror.
 *
 * @param names of the source's own types that the views' database has too, by oid
 * @param collations the same for collations, with "" for one that is the default of the views' database
 * @param loose the source's collations that take different strings for equal
 * @param plain whether mirrors are to have built-in types only
 */
record MirrorTypes(
        Map<Long, SourceCatalog.Type> types,
        Map<Long, String> names,
        Map<Long, Collation> collations,
        Set<Long> loose,
        boolean plain) {
    record Collation(String name, boolean deterministic) {}

    private static final Pattern MODIFIER = Pattern.compile("\\([\\w,]+\\)(?=(\\[])?$)");

    /** The types that a mirror has as they are under {@code types: plain}. */
    private static final Pattern PLAIN = Pattern.compile(
            "(boolean|smallint|integer|bigint|real|double|numeric|text|character|bpchar|bytea|uuid|date|time|interval|jsonb?|inet|cidr|macaddr|bit|tsvector).*|(int[48]|num|ts|tstz)range");

    /** Makes the mapping for a views' database that has none of the source's own types. */
    static MirrorTypes withoutSourceTypes(SourceCatalog catalog, boolean plain) {
        return new MirrorTypes(
                catalog.types().stream().collect(Collectors.toMap(SourceCatalog.Type::oid, Function.identity())),
                new HashMap<>(),
                new HashMap<>(),
                catalog.collations().stream()
                        .filter(collation -> !collation.deterministic())
                        .map(SourceCatalog.Collation::oid)
                        .collect(Collectors.toSet()),
                plain);
    }

    ColumnDefinition toMirrorColumn(SourceCatalog.Column column) {
        SourceCatalog.Type type = typeByOid(column.type());
        String carried = carriedType(column.type(), column.printed());
        String builtIn = builtInType(carried);
        String name = localName(column.type(), column.printed()).orElse(null);
        Collation collation = column.collation() == 0 ? new Collation("", true) : collations.get(column.collation());
        boolean collated = collation != null
                && !collation.name().isEmpty()
                && (name != null || ColumnType.of(builtIn).element().isString());
        ColumnType kept = (name == null || name.equals(builtIn)) && !collated
                ? null
                : new ColumnType(
                        requireNonNullElse(name, builtIn),
                        collated ? requireNonNull(collation).name() : null,
                        collation == null || collation.deterministic(),
                        name == null
                                        || (type.kind() == SourceCatalog.Type.Kind.DOMAIN
                                                && TypeNames.find(type.parts()
                                                                .get(0)
                                                                .printed())
                                                        .isPresent())
                                ? builtIn
                                : name,
                        name != null && type.kind() == SourceCatalog.Type.Kind.ENUM);
        boolean lacksType =
                name == null && !TypeNames.find(carried).equals(Optional.of(builtIn)) && !carried.matches("money|oid");
        String declared = column.printed() + " " + column.type() + " " + column.collation() + " "
                + requireNonNullElse(column.generated(), "");
        return new ColumnDefinition(
                column.name(),
                builtIn,
                null,
                null,
                new ColumnOrigin(
                        column.number(), declared, carried, kept, column.generated(), column.nullableWithDefault()),
                mismatchDoubt(column, carried, lacksType ? builtIn : null, collation == null),
                null);
    }

    /**
     * Returns the doubt for a column that compares or sorts otherwise here than on the source, if it does. {@code standIn} is the type that it
     * has in place of its own.
     */
    private @Nullable Doubt mismatchDoubt(
            SourceCatalog.Column column, String carried, @Nullable String standIn, boolean lacksCollation) {
        String cure = plain
                ? "Set types: source, and load the table"
                : "Make that in the views' database, and load the table";
        if (standIn != null && !carried.matches("(enum|citext)(\\[])?")) {
            return DoubtCode.TYPE_MISSING.of(column.printed(), standIn, cure);
        } else if (isOrContains(column.type(), SourceCatalog.Type::casts)) {
            return DoubtCode.OWN_CAST.of();
        } else if (isOrContains(column.type(), SourceCatalog.Type::operators)) {
            return DoubtCode.COMPARES_OTHERWISE.of(
                    "The source has operators of its own for the type: write their expressions into the query");
        } else if ((standIn != null && carried.startsWith("citext"))
                || (lacksCollation && loose.contains(column.collation()))) {
            return DoubtCode.COMPARES_OTHERWISE.of(cure);
        }
        return standIn != null || lacksCollation ? DoubtCode.SORTS_OTHERWISE.of(cure) : null;
    }

    /** Returns a source type's name in the views' database, if that has the type. */
    Optional<String> localName(long oid, String printed) {
        SourceCatalog.Type type = typeByOid(oid);
        if (plain) {
            return Optional.empty();
        }
        return TypeNames.find(printed)
                .filter(known -> type.schema().equals("pg_catalog"))
                .or(() -> type.kind() == SourceCatalog.Type.Kind.ARRAY
                        ? localName(type.parts().get(0).type(), elementTypeName(printed))
                                .map(element -> element + "[]")
                        : Optional.ofNullable(names.get(oid))
                                .map(name -> name
                                        + MODIFIER.matcher(type.extension() == null ? "" : printed)
                                                .results()
                                                .map(MatchResult::group)
                                                .collect(joining())));
    }

    /** Returns whether a type meets a condition, or is made of one that does. */
    boolean isOrContains(long oid, Predicate<SourceCatalog.Type> among) {
        return among.test(typeByOid(oid))
                || typeByOid(oid).parts().stream().anyMatch(part -> isOrContains(part.type(), among));
    }

    SourceCatalog.Type typeByOid(long oid) {
        return requireNonNull(types.get(oid));
    }

    /** Returns the kind of value that the stream carries for a type, with domains resolved. See {@link ColumnOrigin#carriedType}. */
    private String carriedType(long oid, String printed) {
        SourceCatalog.Type type = typeByOid(oid);
        return switch (type.kind()) {
            case BUILT_IN -> TypeNames.find(printed).orElse("other");
            case DOMAIN ->
                carriedType(type.parts().get(0).type(), type.parts().get(0).printed());
            case ARRAY ->
                (typeByOid(type.parts().get(0).type()).kind() == SourceCatalog.Type.Kind.DOMAIN
                                ? "other"
                                : carriedType(type.parts().get(0).type(), elementTypeName(printed)))
                        + "[]";
            case ENUM -> "enum";
            case COMPOSITE -> "other";
            case OTHER -> type.name().matches("citext|hstore|ltree") ? type.name() : "other";
        };
    }

    /** Chooses the built-in type that stores values of this kind where the source's own type is not used. */
    private String builtInType(String carried) {
        if (carried.endsWith("[]")) {
            String element = builtInType(elementTypeName(carried));
            return (element.equals("jsonb") && !carried.startsWith("jsonb") ? "text" : element) + "[]";
        }
        if (!plain || PLAIN.matcher(carried).matches()) {
            return TypeNames.find(carried).orElse("text");
        }
        return switch (carried) {
            case "money" -> "numeric";
            case "oid" -> "bigint";
            case "point", "hstore" -> "jsonb";
            default -> "text";
        };
    }

    private static String elementTypeName(String array) {
        return array.replaceFirst("\\[]$", "");
    }
}
