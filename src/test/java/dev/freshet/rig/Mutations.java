package dev.freshet.rig;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Seeded damage to a text: tokens go, come twice, change places, or give way to awkward ones. */
public record Mutations(Random random) {
    private static final Pattern TOKEN = Pattern.compile("\\w+|\\s+|.", Pattern.DOTALL);
    private static final List<String> AWKWARD = List.of(
            "null",
            "[]",
            "{}",
            "\"\"",
            "-1",
            "0",
            "1e999999999",
            "99999999999999999999",
            "true",
            "'",
            "\"",
            "`",
            "\\",
            "(",
            ")",
            "[",
            "{",
            ",",
            ";",
            ".",
            "?",
            "*",
            "--",
            "/*",
            "/*!",
            "$$",
            "\\u0000",
            "\u00e9",
            "\n",
            "MAXVALUE",
            "DEFAULT",
            "x".repeat(300));

    public <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    public String of(List<String> samples) {
        List<String> tokens = new ArrayList<>(tokens(pick(samples)));
        for (int left = 1 + random.nextInt(2); left > 0 && !tokens.isEmpty(); left--) {
            int at = random.nextInt(tokens.size());
            switch (random.nextInt(6)) {
                case 0 -> tokens.remove(at);
                case 1 -> tokens.add(at, pick(tokens));
                case 2 -> Collections.swap(tokens, at, random.nextInt(tokens.size()));
                case 3 -> tokens.set(at, pick(AWKWARD));
                case 4 -> tokens.set(at, pick(tokens(pick(samples))));
                default ->
                    tokens.subList(at, Math.min(tokens.size(), at + random.nextInt(12)))
                            .clear();
            }
        }
        return String.join("", tokens);
    }

    private static List<String> tokens(String text) {
        return TOKEN.matcher(text).results().map(MatchResult::group).toList();
    }
}
