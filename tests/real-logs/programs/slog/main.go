package main

import (
	"log/slog"
	"runtime/debug"
)

func main() {
	for order := 1; order <= 12; order++ {
		slog.Info("order accepted with no error", "order", order)
		if order%2 == 0 {
			slog.Warn("stock is low", "order", order)
		}
		if order%5 == 0 {
			slog.Error("card declined", "order", order)
		}
	}
	slog.Error("refund failed", "stack", string(debug.Stack()))
	slog.Info("closing the day")
	panic("ledger is corrupt")
}
