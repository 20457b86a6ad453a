// Takes no lock. Under SERIALIZABLE the loser of a race gets an error, and its caller asks again.
import com.sun.net.httpserver.Headers;
import java.sql.Connection;
import java.util.Map;

public class Main {
    static Service.Answer addEntry(Connection db, Headers headers, Json body) throws Exception {
        String key = headers.getFirst("Idempotency-Key");
        String wallet = body.text("wallet");
        long cents = body.number("cents");
        db.setAutoCommit(false);
        db.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
        for (Json first : Service.query(db, "SELECT * FROM keys WHERE key = ?", key)) {
            if (!first.text("wallet").equals(wallet) || first.number("cents") != cents) return new Service.Answer(422, Json.of());
            return new Service.Answer((int) first.number("status"), Json.of("balance", first.number("balance")));
        }
        long balance = Service.query(db, "SELECT cents FROM wallets WHERE id = ?", wallet).get(0).number("cents");
        int status = balance + cents >= 0 ? 201 : 402;
        if (status == 201) Service.update(db, "UPDATE wallets SET cents = ? WHERE id = ?", balance += cents, wallet);
        Service.update(db, "INSERT INTO keys VALUES (?, ?, ?, ?, ?)", key, wallet, cents, status, balance);
        db.commit();
        return new Service.Answer(status, Json.of("balance", balance));
    }

    public static void main(String[] arguments) throws Exception {
        Service.serve(Map.of("/entries", Main::addEntry));
    }
}
