package io.bloomgate.e2e.keys;

import java.nio.charset.Charset;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Random words, each of which can be spelled in many ways that some collation or other calls equal. */
final class Spellings {
    private static final List<List<String>> ALIKE = List.of(
            List.of("a", "A", "á", "Ä", "å", "a\u0301", "Ａ", "ª"),
            List.of("e", "E", "é", "È", "ê", "e\u0300"),
            List.of("ss", "SS", "ß", "s", "S", "ſ", "š"),
            List.of("ae", "AE", "æ", "Æ", "ä"),
            List.of("i", "I", "İ", "ı", "í"),
            List.of("y", "Y", "ü", "Ü", "u", "ÿ"),
            List.of("l", "L", "l·", "L\u0387", "ŀ"),
            List.of("[", "]", "\\", "Å", "Ö", "{"),
            List.of("1", "１", "¹", "①"),
            List.of(" ", "\u00A0", "\u3000", "  ", "\t"),
            List.of("", "\u200B", "\u00AD", "\0", "\u0001", "\u0301"),
            List.of("?", "\u0081", "\u009D", "€", "\uFFFD", "'", "%"),
            List.of("か", "カ", "ｶ", "が"),
            List.of("中", "国", "國", "—", "―", "·", "丂"),
            List.of("한", "\u1112\u1161\u11AB"),
            List.of("й", "Й", "и\u0306", "и"),
            List.of("σ", "ς", "Σ"),
            List.of("\u0E40\u0E01", "\u0E01\u0E40", "\u0E33", "\u0E4D\u0E32"),
            List.of("\u0CCB", "\u0CC6\u0CC2\u0CD5", "\u0CCA\u0CD5"),
            List.of("\u0F77", "\u0FB2\u0F81", "\u0FB2\u0F71\u0F80"),
            List.of("\u0622", "\u0627\u0653"),
            List.of("😀", "🍕", "𠀀", "𝐚", Character.toString(0x50000), Character.toString(0xE0041)));

    private final Random random;
    private final List<List<String>> groups;

    /** Uses only the characters that the server's character set has. */
    Spellings(String charset, long seed) {
        random = new Random(seed);
        groups = ALIKE.stream()
                .map(group -> group.stream().filter(text -> fits(text, charset)).toList())
                .filter(group -> !group.isEmpty())
                .toList();
    }

    private static boolean fits(String text, String charset) {
        return switch (charset) {
            case "utf8mb4", "utf16" -> true;
            case "utf8mb3" -> text.codePoints().allMatch(Character::isBmpCodePoint);
            case "latin1" -> text.chars().allMatch(c -> c <= 0xFF || c == '€' || c == 'š');
            case "latin2" -> Charset.forName("ISO-8859-2").newEncoder().canEncode(text);
            // Java and the server differ on a few characters.
            case "gbk" ->
                text.equals("―")
                        || (!"€ª".contains(text)
                                && Charset.forName("GBK").newEncoder().canEncode(text));
            default -> text.chars().allMatch(c -> c < 0x80);
        };
    }

    List<List<String>> word() {
        return Stream.generate(() -> groups.get(random.nextInt(groups.size())))
                .limit(1 + random.nextInt(3))
                .toList();
    }

    String spell(List<List<String>> word) {
        return word.stream()
                        .map(group -> group.get(random.nextInt(group.size())))
                        .collect(Collectors.joining())
                + (random.nextInt(6) == 0 ? " " : "");
    }
}
