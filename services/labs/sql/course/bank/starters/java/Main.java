import com.sun.net.httpserver.Headers;
import java.sql.Connection;
import java.util.Map;

public class Main {
    static Service.Answer receive(Connection db, Headers headers, Json message) throws Exception {
        String queue = message.text("queue");
        String account = message.text("account");
        long seq = message.number("seq");

        long nq = Service.query(db, "SELECT nq FROM queues WHERE name = ?", queue).get(0).number("nq");
        if (seq == nq) return new Service.Answer(200, Json.of("nq", nq));

        long cents = Service.query(db, "SELECT cents FROM accounts WHERE id = ?", account).get(0).number("cents");
        Service.update(db, "UPDATE accounts SET cents = ? WHERE id = ?", cents + message.number("cents"), account);
        Service.update(db, "UPDATE queues SET nq = ? WHERE name = ?", seq, queue);
        return new Service.Answer(200, Json.of("nq", seq));
    }

    public static void main(String[] arguments) throws Exception {
        Service.serve(Map.of("/messages", Main::receive));
    }
}
