use std::backtrace::Backtrace;
use tracing::{error, info, info_span, warn};

fn main() {
    tracing_subscriber::fmt::init();
    for order in 1..=12 {
        let _span = info_span!("checkout", order).entered();
        info!("order accepted with no error");
        if order % 2 == 0 {
            warn!(left = 1, "stock is low");
        }
        if order % 5 == 0 {
            error!("card declined");
        }
    }
    error!("refund failed\n{}", Backtrace::force_capture());
    info!("closing the day");
    panic!("ledger is corrupt");
}
