import java.io.IOException;
import java.util.logging.Level;
import java.util.logging.Logger;

public class Shop {
    public static void main(String[] arguments) {
        Logger log = Logger.getLogger("com.example.shop.Orders");
        for (int order = 1; order <= 12; order++) {
            log.info("order " + order + " accepted with no error");
            if (order % 2 == 0) log.warning("stock is low for order " + order);
            if (order % 5 == 0) log.severe("card declined for order " + order);
        }
        log.log(Level.SEVERE, "refund failed", new IllegalStateException("no receipt", new IOException("gateway timed out")));
        log.info("closing the day");
        throw new IllegalStateException("ledger is corrupt");
    }
}
