import com.sun.net.httpserver.Headers;
import java.io.IOException;
import java.sql.Connection;
import java.util.Map;

public class Main {
    // Bank C

    static Service.Answer acceptTransfer(Connection db, Headers headers, Json transfer) throws Exception {
        long cents = transfer.number("cents");
        send(Json.of("account", transfer.text("from"), "cents", -cents));
        send(Json.of("account", transfer.text("to"), "cents", cents));
        String sql = "INSERT INTO outcomes (key, status) VALUES (?, 'settled') ON CONFLICT DO NOTHING";
        Service.update(db, sql, headers.getFirst("Idempotency-Key"));
        return new Service.Answer(202, Json.of());
    }

    static void send(Json message) throws IOException {
        char bank = message.text("account").charAt(0);
        int status = Service.post(System.getenv("BANK_" + bank + "_URL") + "/messages", message).status();
        if (status != 200) throw new IOException("Bank " + bank + " answered " + status);
    }

    // Banks A and B

    static Service.Answer receive(Connection db, Headers headers, Json message) throws Exception {
        String sql = "UPDATE accounts SET cents = cents + ? WHERE id = ?";
        Service.update(db, sql, message.number("cents"), message.text("account"));
        return new Service.Answer(200, Json.of());
    }

    public static void main(String[] arguments) throws Exception {
        if (arguments[0].equals("C")) Service.serve(Map.of("/transfers", Main::acceptTransfer));
        else Service.serve(Map.of("/messages", Main::receive));
    }
}
