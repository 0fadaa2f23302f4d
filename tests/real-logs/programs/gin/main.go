package main

import (
	"errors"
	"log"
	"os"
	"time"

	"github.com/gin-gonic/gin"
)

func main() {
	router := gin.Default()
	router.GET("/orders", func(c *gin.Context) { c.JSON(200, []int{}) })
	router.GET("/pay", func(c *gin.Context) { c.AbortWithError(500, errors.New("gateway timed out")) })
	router.GET("/close", func(*gin.Context) {
		time.AfterFunc(time.Second, func() { panic("ledger is corrupt") })
	})
	log.Fatal(router.Run(os.Args[1]))
}
