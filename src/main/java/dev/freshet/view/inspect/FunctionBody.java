package dev.freshet.view.inspect;

import dev.freshet.postgres.sql.Lexer;
import dev.freshet.postgres.sql.TableReferences;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What the text of a function in SQL or PL/pgSQL shows that it does.
 *
 * @param operators those that it uses, by their symbols
 * @param readsSession the word by which it reads the clock or the session, if it has one
 * @param dynamic whether it runs statements that are not in its text, or that write
 */
record FunctionBody(
        Set<Call> calls,
        Set<String> operators,
        List<TableReferences.Reference> tables,
        @Nullable String readsSession,
        boolean dynamic) {
    private static final Pattern SESSION_WORD = Pattern.compile(
            "(?i)CURRENT_(DATE|TIME|TIMESTAMP|USER|ROLE|CATALOG|SCHEMA)|LOCALTIME(STAMP)?|(SESSION_|SYSTEM_)?USER|'(now|today|tomorrow|yesterday)'");
    private static final Pattern DYNAMIC_WORD = Pattern.compile("(?i)EXECUTE|INSERT|MERGE|CREATE|CALL|FETCH|OPEN");

    /** A name before a parenthesis. Many are keywords or types, and match no function. */
    record Call(String name, int arguments) {}

    static FunctionBody of(String text) {
        List<Lexer.Token> tokens = Lexer.tokens(text);
        Set<Call> calls = new LinkedHashSet<>();
        Set<String> operators = new LinkedHashSet<>();
        String readsSession = null;
        boolean dynamic = false;
        for (int at = 0; at < tokens.size(); at++) {
            Lexer.Token token = tokens.get(at);
            String next = at + 1 < tokens.size() ? tokens.get(at + 1).text() : "";
            boolean field = at > 0 && tokens.get(at - 1).is(".");
            if (token.kind() == Lexer.Kind.OPERATOR) {
                operators.add(token.text());
            } else if (!field && SESSION_WORD.matcher(token.text()).matches()) {
                readsSession = token.text();
            } else if (!field
                    && DYNAMIC_WORD.matcher(token.text()).matches()
                    && !next.matches("(?i)FIRST|[-+*/<>=,;):]+|")) {
                dynamic = true;
            } else if (token.isName() && next.equals("(")) {
                calls.add(new Call(token.name(), arguments(tokens.subList(at + 2, tokens.size()))));
            }
        }
        return new FunctionBody(calls, operators, TableReferences.in(text), readsSession, dynamic);
    }

    /** {@code rest} begins just inside the parenthesis. */
    private static int arguments(List<Lexer.Token> rest) {
        int count = 0;
        int depth = 0;
        for (Lexer.Token token : rest) {
            depth += token.is("(") || token.is("[") ? 1 : token.is(")") || token.is("]") ? -1 : 0;
            if (depth < 0) {
                break;
            }
            count = Math.max(count, 1) + (depth == 0 && token.is(",") ? 1 : 0);
        }
        return count;
    }
}
