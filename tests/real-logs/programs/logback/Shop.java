import java.io.IOException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

public class Shop {
    public static void main(String[] arguments) {
        Logger log = LoggerFactory.getLogger("com.example.shop.Orders");
        for (int order = 1; order <= 12; order++) {
            log.debug("looking up order {}", order);
            log.info("order {} accepted with no error", order);
            if (order % 2 == 0) log.warn("stock is low for order {}", order);
            if (order % 5 == 0) log.error("card declined for order {}", order);
        }
        log.error("refund failed", new IllegalStateException("no receipt", new IOException("gateway timed out")));
        log.info("closing the day");
        throw new IllegalStateException("ledger is corrupt");
    }
}
