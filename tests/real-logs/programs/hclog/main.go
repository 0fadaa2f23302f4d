package main

import (
	"errors"

	"github.com/hashicorp/go-hclog"
)

func main() {
	log := hclog.Default().Named("shop")
	for order := 1; order <= 12; order++ {
		log.Info("order accepted with no error", "order", order)
		if order%2 == 0 {
			log.Warn("stock is low", "order", order)
		}
		if order%5 == 0 {
			log.Error("card declined", "order", order, "error", errors.New("no funds"))
		}
	}
	log.Error("refund failed", hclog.Stacktrace())
	// Old versions put no newline after a trace, so this entry may be lost in the one above.
	log.Info("refund will be retried")
	log.Info("closing the day")
	panic("ledger is corrupt")
}
