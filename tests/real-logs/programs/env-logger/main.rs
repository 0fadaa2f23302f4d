use log::{debug, error, info, warn};
use std::backtrace::Backtrace;

fn main() {
    env_logger::init();
    for order in 1..=12 {
        debug!("looking up order {order}");
        info!("order {order} accepted with no error");
        if order % 2 == 0 {
            warn!("stock is low for order {order}");
        }
        if order % 5 == 0 {
            error!("card declined for order {order}");
        }
    }
    error!("refund failed\n{}", Backtrace::force_capture());
    info!("closing the day");
    panic!("ledger is corrupt");
}
