// A server with no signal handler. support/deploys.py says what it answers.
package main

import (
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"
)

func millis(text string) time.Duration {
	number, _ := strconv.Atoi(text)
	return time.Duration(number) * time.Millisecond
}

func main() {
	readyAt := time.Now().Add(millis(os.Getenv("WARM_MS")))
	answer := func(response http.ResponseWriter, request *http.Request) {
		if time.Now().Before(readyAt) {
			response.WriteHeader(http.StatusServiceUnavailable)
		}
		time.Sleep(millis(request.URL.Query().Get("ms")))
		io.WriteString(response, os.Getenv("VERSION"))
	}
	address := net.JoinHostPort(os.Getenv("HOST"), os.Getenv("PORT"))
	log.Fatal(http.ListenAndServe(address, http.HandlerFunc(answer)))
}
