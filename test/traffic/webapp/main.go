// Command webapp is a web server on port 8000 that answers with its version, and can be told to go bad.
// It stops as most frameworks do: on SIGTERM it closes its port, and finishes the requests that it has.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"
)

func main() {
	version := flag.String("version", "", "the body of each answer")
	dieAfter := flag.Duration("die-after", 0, "exit with code 7 after this long")
	status := flag.Int("status", http.StatusOK, "the status of each answer, but for those of /ready")
	flag.Parse()
	stopped, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()

	if *dieAfter > 0 {
		time.AfterFunc(*dieAfter, func() {
			fmt.Println("the connection pool is exhausted")
			os.Exit(7)
		})
	}
	http.HandleFunc("/ready", func(http.ResponseWriter, *http.Request) {})
	http.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(*status)
		fmt.Fprint(w, *version)
	})
	server := &http.Server{Addr: ":8000"}
	go func() {
		if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
			log.Fatal(err)
		}
	}()
	<-stopped.Done()
	if err := server.Shutdown(context.Background()); err != nil {
		log.Print(err)
	}
}
