import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.LogManager;

/** Logs 40 entries at each level, a third of them with a stack trace. */
public class Shop {
    public static void main(String[] arguments) {
        Level[] levels = {Level.TRACE, Level.DEBUG, Level.INFO, Level.WARN, Level.ERROR, Level.FATAL};
        for (int n = 0; n < 240; n++) {
            Throwable cause = n / 6 % 3 == 0 ? new IllegalStateException("ERROR in cart", new java.io.IOException("INFO lost")) : null;
            LogManager.getLogger(Shop.class).log(levels[n % 6], "order " + n + " passed the ERROR budget", cause);
        }
    }
}
