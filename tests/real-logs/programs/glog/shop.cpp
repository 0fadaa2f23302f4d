#include <glog/logging.h>

int main(int, char** arguments) {
    google::InitGoogleLogging(arguments[0]);
    for (int order = 1; order <= 12; order++) {
        LOG(INFO) << "order " << order << " accepted with no error";
        LOG_IF(WARNING, order % 2 == 0) << "stock is low for order " << order;
        LOG_IF(ERROR, order % 5 == 0) << "card declined for order " << order;
    }
    LOG(INFO) << "closing the day";
    CHECK_EQ(12, 11) << "ledger is corrupt";
}
