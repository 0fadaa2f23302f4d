package main

import (
	"errors"
	"runtime/debug"

	"github.com/rs/zerolog"
	"github.com/rs/zerolog/log"
)

func main() {
	for order := 1; order <= 12; order++ {
		log.Debug().Int("order", order).Msg("looking up order")
		log.Info().Int("order", order).Msg("order accepted with no error")
		if order%2 == 0 {
			log.Warn().Int("order", order).Msg("stock is low")
		}
		if order%5 == 0 {
			log.Err(errors.New("no funds")).Int("order", order).Msg("card declined")
		}
	}
	log.Error().Bytes("stack", debug.Stack()).Msg("refund failed")
	log.WithLevel(zerolog.FatalLevel).Msg("the till is unreachable")
	log.Info().Msg("closing the day")
	panic("ledger is corrupt")
}
