package main

import (
	"errors"
	"os"
	"time"

	"github.com/labstack/echo"
	"github.com/labstack/echo/middleware"
)

func main() {
	server := echo.New()
	server.Use(middleware.Logger())
	server.GET("/orders", func(c echo.Context) error { return c.JSON(200, []int{}) })
	server.GET("/pay", func(echo.Context) error { return errors.New("gateway timed out") })
	server.GET("/close", func(echo.Context) error {
		time.AfterFunc(time.Second, func() { panic("ledger is corrupt") })
		return nil
	})
	server.Logger.Fatal(server.Start(os.Args[1]))
}
