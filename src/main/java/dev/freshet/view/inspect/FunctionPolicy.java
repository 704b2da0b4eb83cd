package dev.freshet.view.inspect;

import dev.freshet.plan.tree.ClockReads;
import dev.freshet.postgres.sql.QueryFault;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Which built-in functions a view may call. An immutable one is free, and a volatile one is refused. STABLE covers three kinds: those that
 * depend only on settings that a task fixes, the clock, and those that read the catalog or the session. {@link FunctionEffects} judges all other functions.
 */
public final class FunctionPolicy {
    private static final Pattern SETTINGS_ONLY = Pattern.compile(
            "date|time|timetz|timestamp|timestamptz|timezone|money|numeric|length|extract|overlaps|in_range|generate_series"
                    + "|date_.*|timestamp_.*|timestamptz_.*|interval_pl_timestamptz|make_timestamptz"
                    + "|to_(char|date|number|timestamp|json|jsonb|tsquery|tsvector)"
                    + "|concat|concat_ws|format|anytextcat|textanycat|quote_literal|quote_nullable|convert(_from|_to)?"
                    + "|array_to_(string|json)|row_to_json|jsonb?_.*|xml|xml_is_well_formed|pg_typeof|pg_size_pretty"
                    + "|(plain|phrase)to_tsquery|websearch_to_tsquery|ts_(headline|match_tq|match_tt)");
    private static final Pattern CLOCK = Pattern.compile("now|transaction_timestamp|statement_timestamp|age");

    /**
     * A function that a query calls, itself or through an operator, a cast or an aggregate.
     *
     * @param signature null for one that is built in or an extension's
     */
    public record Function(
            String oid,
            String name,
            String printed,
            @Nullable String signature,
            boolean builtIn,
            char volatility,
            boolean aggregate,
            boolean returnsSet) {}

    static boolean dependsOnSettingsOnly(String stableFunction) {
        return SETTINGS_ONLY.matcher(stableFunction).matches();
    }

    /** Refuses what is not allowed, and returns the function by which the query reads the clock, if any. */
    static @Nullable String check(List<Function> functions) {
        String clock = null;
        for (Function function : functions.stream().filter(Function::builtIn).toList()) {
            boolean stable = function.volatility() == 's';
            if (function.volatility() == 'v') {
                throw QueryFault.invalid(
                        "The function " + function.printed() + " is volatile, so the query has no one right result",
                        function.name());
            } else if (stable && CLOCK.matcher(function.name()).matches()) {
                clock = clock == null || ClockReads.isKnown(clock) ? function.name() + "()" : clock;
            } else if (stable && !dependsOnSettingsOnly(function.name())) {
                throw QueryFault.invalid(
                        "The function " + function.printed()
                                + " reads the catalog or the session, whose changes no view would see",
                        function.name());
            }
        }
        return clock;
    }
}
