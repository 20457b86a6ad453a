import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/** A JSON object, or a row. The JDK has no JSON, so here is just enough: its numbers are whole. */
final class Json extends LinkedHashMap<String, Object> {
    /** Json.of("wallet", "w1", "cents", 500) */
    static Json of(Object... namesAndValues) {
        Json json = new Json();
        for (int at = 0; at < namesAndValues.length; at += 2) json.put((String) namesAndValues[at], namesAndValues[at + 1]);
        return json;
    }

    static Json parse(String text) {
        return (Json) new Parser(text).value();
    }

    String text(String name) {
        return (String) get(name);
    }

    long number(String name) {
        return ((Number) get(name)).longValue();
    }

    boolean flag(String name) {
        return Boolean.TRUE.equals(get(name));
    }

    @Override
    public String toString() {
        return write(this);
    }

    private static String write(Object value) {
        if (value == null || value instanceof Number || value instanceof Boolean) return String.valueOf(value);
        if (value instanceof Map<?, ?> map) {
            StringJoiner members = new StringJoiner(",", "{", "}");
            for (Map.Entry<?, ?> member : map.entrySet()) members.add(write(member.getKey()) + ":" + write(member.getValue()));
            return members.toString();
        }
        if (value instanceof List<?> list) {
            StringJoiner items = new StringJoiner(",", "[", "]");
            for (Object item : list) items.add(write(item));
            return items.toString();
        }
        StringBuilder quoted = new StringBuilder("\"");
        for (char one : value.toString().toCharArray()) {
            if (one == '"' || one == '\\') quoted.append('\\');
            quoted.append(one < ' ' ? String.format("\\u%04x", (int) one) : String.valueOf(one));
        }
        return quoted.append('"').toString();
    }

    private static final class Parser {
        private final String text;
        private int at;

        Parser(String text) {
            this.text = text;
        }

        Object value() {
            if (take("{")) {
                Json json = new Json();
                while (!take("}")) {
                    String name = (String) value();
                    take(":");
                    json.put(name, value());
                    take(",");
                }
                return json;
            }
            if (take("[")) {
                List<Object> items = new ArrayList<>();
                for (; !take("]"); take(",")) items.add(value());
                return items;
            }
            if (take("\"")) return string();
            if (take("true")) return true;
            if (take("false")) return false;
            if (take("null")) return null;
            int start = at;
            while ("-0123456789".indexOf(text.charAt(at)) >= 0) at++;
            return Long.parseLong(text.substring(start, at));
        }

        private String string() {
            StringBuilder found = new StringBuilder();
            for (char one = text.charAt(at++); one != '"'; one = text.charAt(at++)) {
                if (one != '\\') found.append(one);
                else if (take("u")) found.append((char) Integer.parseInt(text.substring(at, at += 4), 16));
                else found.append("\"\\/\b\f\n\r\t".charAt("\"\\/bfnrt".indexOf(text.charAt(at++))));
            }
            return found.toString();
        }

        private boolean take(String word) {
            while (Character.isWhitespace(text.charAt(at))) at++;
            boolean isNext = text.startsWith(word, at);
            if (isNext) at += word.length();
            return isNext;
        }
    }
}
