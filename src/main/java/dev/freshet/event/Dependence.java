package dev.freshet.event;

/** Something besides the rows of its tables that a query's answer may depend on. A doubt concerns only the views that do. */
public enum Dependence {
    /** Every view that reads the table or the column has this. */
    VALUES,
    /** The query compares, groups or sorts the column. */
    COMPARISON,
    /** The query sorts the column, asks which of two values is greater, or changes their case. */
    ORDER,
    /** The query casts to or from a type that is not built in. */
    CAST,
    /** The query orders text by the database's own collation. */
    DEFAULT_ORDER,
    /** The query tells capitals from small letters, or letters from other characters, by the database's own locale. */
    DEFAULT_CASE,
    /** The query calls the operators of citext, which compare as text where they are not on the search path. */
    CITEXT,
    /** The query looks at the bytes of a text. */
    ENCODING,
    /** The query turns a date or a timestamp into text without a format. */
    DATE_STYLE,
    /** The query searches text without naming a configuration. */
    TEXT_SEARCH,
    /** The query calls a function whose result depends on more than its arguments, and which may read any table. */
    IMPURE_FUNCTION
}
