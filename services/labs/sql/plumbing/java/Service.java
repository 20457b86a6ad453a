import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;

/** HTTP and connections. Read it once; you need not change it. */
final class Service {
    record Answer(int status, Json body) {}

    interface Handler {
        Answer handle(Connection db, Headers headers, Json body) throws Exception;
    }

    interface Work {
        void run(Connection db) throws Exception;
    }

    /** Each statement commits by itself, until db.setAutoCommit(false). Closing rolls back whatever is still open. */
    static Connection connect() throws SQLException {
        return DriverManager.getConnection(System.getenv("JDBC_DATABASE_URL"));
    }

    /** For a statement that gives rows. Each ? takes one of the values. */
    static List<Json> query(Connection db, String sql, Object... values) throws SQLException {
        try (PreparedStatement statement = prepare(db, sql, values); ResultSet found = statement.executeQuery()) {
            List<Json> rows = new ArrayList<>();
            while (found.next()) {
                Json row = new Json();
                for (int column = 1; column <= found.getMetaData().getColumnCount(); column++) {
                    row.put(found.getMetaData().getColumnLabel(column), found.getObject(column));
                }
                rows.add(row);
            }
            return rows;
        }
    }

    /** For any other statement. Returns how many rows it changed. */
    static int update(Connection db, String sql, Object... values) throws SQLException {
        try (PreparedStatement statement = prepare(db, sql, values)) {
            return statement.executeUpdate();
        }
    }

    private static PreparedStatement prepare(Connection db, String sql, Object[] values) throws SQLException {
        PreparedStatement statement = db.prepareStatement(sql);
        for (int index = 0; index < values.length; index++) statement.setObject(index + 1, values[index]);
        return statement;
    }

    /** Answers POSTs, several at once, each with a connection of its own. An error becomes a 500. */
    static void serve(Map<String, Handler> handlers) throws IOException {
        int port = Integer.parseInt(System.getenv("PORT"));
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", port), 0);
        handlers.forEach((path, handler) -> server.createContext(path, exchange -> {
            Answer answer;
            try (Connection db = connect()) {
                answer = handler.handle(db, exchange.getRequestHeaders(), read(exchange.getRequestBody()));
            } catch (Exception error) {
                error.printStackTrace();
                answer = new Answer(500, Json.of("error", error.toString()));
            }
            byte[] text = answer.body().toString().getBytes(StandardCharsets.UTF_8);
            exchange.getResponseHeaders().set("Content-Type", "application/json");
            exchange.sendResponseHeaders(answer.status(), text.length);
            exchange.getResponseBody().write(text);
            exchange.close();
        }));
        server.setExecutor(Executors.newCachedThreadPool());
        server.start();
    }

    /** Throws if no answer comes. The other side may have acted all the same. */
    static Answer post(String url, Json body) throws IOException {
        // Otherwise Java repeats a POST that failed, and says nothing.
        System.setProperty("sun.net.http.retryPost", "false");
        HttpURLConnection http = (HttpURLConnection) URI.create(url).toURL().openConnection();
        try {
            http.setDoOutput(true);
            http.setRequestProperty("Content-Type", "application/json");
            http.getOutputStream().write(body.toString().getBytes(StandardCharsets.UTF_8));
            int status = http.getResponseCode();
            return new Answer(status, read(status < 400 ? http.getInputStream() : http.getErrorStream()));
        } finally {
            http.disconnect();
        }
    }

    /** Runs work in the background for ever, with a pause of 0.1 s. After an error it gets a new connection. */
    static void repeat(Work work) {
        new Thread(() -> {
            for (; ; pause()) {
                try (Connection db = connect()) {
                    for (; ; pause()) work.run(db);
                } catch (Exception error) {
                    System.err.println(error);
                }
            }
        }).start();
    }

    private static void pause() {
        try {
            Thread.sleep(100);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private static Json read(InputStream stream) throws IOException {
        return Json.parse(new String(stream.readAllBytes(), StandardCharsets.UTF_8));
    }
}
