#include <spdlog/spdlog.h>
#include <stdexcept>

int main() {
    for (int order = 1; order <= 12; order++) {
        spdlog::info("order {} accepted with no error", order);
        if (order % 2 == 0) spdlog::warn("stock is low for order {}", order);
        if (order % 5 == 0) spdlog::error("card declined for order {}", order);
    }
    spdlog::critical("the till is unreachable");
    spdlog::info("closing the day");
    throw std::runtime_error("ledger is corrupt");
}
