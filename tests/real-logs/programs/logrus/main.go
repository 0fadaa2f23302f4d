package main

import (
	"errors"
	"runtime/debug"

	log "github.com/sirupsen/logrus"
)

func main() {
	for order := 1; order <= 12; order++ {
		entry := log.WithField("order", order)
		entry.Info("order accepted with no error")
		if order%2 == 0 {
			entry.Warn("stock is low")
		}
		if order%5 == 0 {
			entry.WithError(errors.New("no funds")).Error("card declined")
		}
	}
	log.WithField("stack", string(debug.Stack())).Error("refund failed")
	log.StandardLogger().Log(log.FatalLevel, "the till is unreachable")
	log.Info("closing the day")
	panic(errors.New("ledger is corrupt"))
}
