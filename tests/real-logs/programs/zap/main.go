package main

import (
	"errors"

	"go.uber.org/zap"
)

func main() {
	log := zap.Must(zap.NewProduction())
	for order := 1; order <= 12; order++ {
		log.Info("order accepted with no error", zap.Int("order", order))
		if order%2 == 0 {
			log.Warn("stock is low", zap.Int("order", order))
		}
		if order%5 == 0 {
			log.Error("card declined", zap.Int("order", order))
		}
	}
	log.Error("refund failed", zap.Error(errors.New("gateway timed out")))
	log.DPanic("the till is unreachable")
	log.Info("closing the day")
	panic("ledger is corrupt")
}
