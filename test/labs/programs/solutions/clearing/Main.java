// Messages have ids, and the credit always follows the debit. Whoever deletes a message takes the next step.
import com.sun.net.httpserver.Headers;
import java.sql.Connection;
import java.util.List;
import java.util.Map;

public class Main {
    static void enqueue(Connection db, String key, String account, long cents, boolean guarded) throws Exception {
        String sql = "INSERT INTO outbox (bank, key, account, cents, guarded) VALUES (?, ?, ?, ?, ?)";
        Service.update(db, sql, account.substring(0, 1), key, account, cents, guarded);
    }

    static Service.Answer acceptTransfer(Connection db, Headers headers, Json transfer) throws Exception {
        String key = headers.getFirst("Idempotency-Key");
        long cents = transfer.number("cents");
        db.setAutoCommit(false);
        if (Service.update(db, "INSERT INTO transfers VALUES (?, ?, ?) ON CONFLICT DO NOTHING", key, transfer.text("to"), cents) == 1) {
            enqueue(db, key, transfer.text("from"), -cents, transfer.text("route").equals("holding"));
        }
        db.commit();
        return new Service.Answer(202, Json.of());
    }

    static void relay(Connection db, String bank) throws Exception {
        String waiting = "SELECT outbox.*, payee FROM outbox JOIN transfers USING (key) WHERE bank = ? ORDER BY seq";
        for (Json message : Service.query(db, waiting, bank)) {
            Service.Answer answer = Service.post(System.getenv("BANK_" + bank + "_URL") + "/messages", message);
            if (answer.status() != 200) return;
            boolean posted = answer.body().flag("posted");
            String key = message.text("key");
            db.setAutoCommit(false);
            if (Service.update(db, "DELETE FROM outbox WHERE seq = ?", message.number("seq")) == 1) {
                if (posted && message.number("cents") < 0) enqueue(db, key, message.text("payee"), -message.number("cents"), false);
                else Service.update(db, "INSERT INTO outcomes VALUES (?, ?)", key, posted ? "settled" : "refused");
            }
            db.commit();
            db.setAutoCommit(true);
        }
    }

    static Service.Answer receive(Connection db, Headers headers, Json message) throws Exception {
        long seq = message.number("seq");
        long cents = message.number("cents");
        db.setAutoCommit(false);
        for (Json verdict : Service.query(db, "SELECT posted FROM verdicts WHERE seq = ?", seq)) return new Service.Answer(200, verdict);
        String sql = "UPDATE accounts SET cents = cents + ? WHERE id = ? AND (NOT ? OR cents + ? >= 0)";
        boolean posted = Service.update(db, sql, cents, message.text("account"), message.flag("guarded"), cents) == 1;
        Service.update(db, "INSERT INTO verdicts VALUES (?, ?)", seq, posted);
        db.commit();
        return new Service.Answer(200, Json.of("posted", posted));
    }

    public static void main(String[] arguments) throws Exception {
        if (!arguments[0].equals("C")) {
            Service.serve(Map.of("/messages", Main::receive));
            return;
        }
        Service.serve(Map.of("/transfers", Main::acceptTransfer));
        for (String bank : List.of("A", "B")) Service.repeat(db -> relay(db, bank));
    }
}
