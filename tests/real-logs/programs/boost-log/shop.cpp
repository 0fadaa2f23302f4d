#include <boost/log/trivial.hpp>
#include <cstdio>
#include <stdexcept>

int main() {
    for (int order = 1; order <= 12; order++) {
        BOOST_LOG_TRIVIAL(debug) << "looking up order " << order;
        BOOST_LOG_TRIVIAL(info) << "order " << order << " accepted with no error";
        if (order % 2 == 0) BOOST_LOG_TRIVIAL(warning) << "stock is low for order " << order;
        if (order % 5 == 0) BOOST_LOG_TRIVIAL(error) << "card declined for order " << order;
    }
    BOOST_LOG_TRIVIAL(fatal) << "the till is unreachable";
    BOOST_LOG_TRIVIAL(info) << "closing the day";
    // An abort would lose whatever is still buffered.
    std::fflush(stdout);
    throw std::runtime_error("ledger is corrupt");
}
