import java.io.IOException;
import org.apache.log4j.BasicConfigurator;
import org.apache.log4j.Logger;

public class Shop {
    public static void main(String[] arguments) {
        BasicConfigurator.configure();
        Logger log = Logger.getLogger("com.example.shop.Orders");
        for (int order = 1; order <= 12; order++) {
            log.debug("looking up order " + order);
            log.info("order " + order + " accepted with no error");
            if (order % 2 == 0) log.warn("stock is low for order " + order);
            if (order % 5 == 0) log.error("card declined for order " + order);
        }
        log.error("refund failed", new IllegalStateException("no receipt", new IOException("gateway timed out")));
        log.fatal("the till is unreachable");
        log.info("closing the day");
        throw new IllegalStateException("ledger is corrupt");
    }
}
