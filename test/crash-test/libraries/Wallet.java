import com.sun.net.httpserver.HttpServer;
import java.net.InetSocketAddress;
import java.sql.DriverManager;
import java.sql.SQLException;

/** An HTTP wallet on JDBC. BUG commits the mark apart. */
public class Wallet {
  static void pay(String id, long cents) throws SQLException {
    try (var db = DriverManager.getConnection(System.getenv("JDBC_DATABASE_URL"))) {
      db.setAutoCommit(false);
      var mark = db.prepareStatement("INSERT INTO payments (id) VALUES (?) ON CONFLICT DO NOTHING");
      mark.setString(1, id);
      if (mark.executeUpdate() == 0) return;
      if (System.getenv("BUG") != null) db.commit();
      var debit = db.prepareStatement("UPDATE wallets SET cents = cents - ?");
      debit.setLong(1, cents);
      debit.executeUpdate();
      db.commit();
    }
  }

  public static void main(String[] arguments) throws Exception {
    var server = HttpServer.create(new InetSocketAddress("127.0.0.1", Integer.parseInt(System.getenv("PORT"))), 0);
    server.createContext("/", exchange -> {
      var path = exchange.getRequestURI().getPath().split("/");
      try {
        pay(path[1], Long.parseLong(path[2]));
        exchange.sendResponseHeaders(200, -1);
      } catch (SQLException error) {
        exchange.sendResponseHeaders(503, -1);
      }
      exchange.close();
    });
    server.start();
  }
}
