// Command demo is what "make run" runs. It starts a throwaway cluster and podsvc,
// deploys a sample app through the REST API, and serves until Ctrl-C.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/cluster"
)

const defaultListen = "127.0.0.1:8080"

func main() {
	listen := flag.String("listen", defaultListen, "the loopback address at which podsvc serves")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, os.Stdout, *listen)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

// run serves until ctx ends, which is no error, and then removes all that it started.
func run(ctx context.Context, out io.Writer, listen string) error {
	// Checked first, or the sample app would go to whatever listens there.
	probe, err := net.Listen("tcp", listen)
	if err != nil {
		return fmt.Errorf("%w; free that address, or choose another with: make run LISTEN=127.0.0.1:8081", err)
	}
	if err := probe.Close(); err != nil {
		return err
	}
	command := "make run"
	if listen != defaultListen {
		command += " LISTEN=" + quoted(listen)
	}
	c, err := cluster.Start(ctx, cluster.Options{Log: out, Command: command})
	if err != nil {
		return unlessInterrupted(ctx, err)
	}
	created, err := createNamespaces(ctx, c)
	if err == nil {
		err = serve(ctx, out, c, listen)
	}
	err = unlessInterrupted(ctx, err)

	fmt.Fprintln(out, "\nCleaning up.")
	if c.Existing {
		err = errors.Join(err, deleteNamespaces(c, created))
	}
	return errors.Join(err, c.Stop())
}

func serve(ctx context.Context, out io.Writer, c *cluster.Cluster, listen string) error {
	fmt.Fprintln(out, "Building podsvc.")
	bin, err := buildPodsvc(ctx, c)
	defer os.RemoveAll(bin)
	if err != nil {
		return err
	}
	podsvc, err := startPodsvc(c, bin, listen)
	if err != nil {
		return err
	}
	defer podsvc.Terminate(10 * time.Second)

	url := "http://" + listen
	api, err := client.NewClientWithResponses(url)
	if err != nil {
		return err
	}
	if err := awaitReady(ctx, api, podsvc); err != nil {
		return err
	}
	fmt.Fprintf(out, "podsvc serves at %s; its log is %s\n", url, podsvc.LogFile())

	if _, err := c.Expose(ctx, appNamespace); err != nil {
		fmt.Fprintf(out, "The sample app has no Service, so the examples that call it will fail: %v\n", err)
	}
	// On simulated nodes, a command never ends.
	err = deploy(ctx, out, api, release(c.Image, "v1", c.Node != cluster.Simulated))
	if err != nil {
		return errors.Join(err, podsvc.Err())
	}
	suggest(out, c, bin, url)
	select {
	case <-ctx.Done():
		return nil
	case <-podsvc.Done():
		return podsvc.Err()
	}
}

func unlessInterrupted(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// pause waits between two polls.
func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(200 * time.Millisecond):
		return nil
	}
}
