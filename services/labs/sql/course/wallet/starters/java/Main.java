import com.sun.net.httpserver.Headers;
import java.sql.Connection;
import java.util.Map;

public class Main {
    static Service.Answer addEntry(Connection db, Headers headers, Json body) throws Exception {
        String key = headers.getFirst("Idempotency-Key");
        String wallet = body.text("wallet");
        System.out.println("entry " + key + " " + body);

        long cents = Service.query(db, "SELECT cents FROM wallets WHERE id = ?", wallet).get(0).number("cents");
        long balance = cents + body.number("cents");
        if (balance < 0) return new Service.Answer(402, Json.of("balance", cents));
        Service.update(db, "UPDATE wallets SET cents = ? WHERE id = ?", balance, wallet);
        return new Service.Answer(201, Json.of("balance", balance));
    }

    public static void main(String[] arguments) throws Exception {
        Service.serve(Map.of("/entries", Main::addEntry));
    }
}
