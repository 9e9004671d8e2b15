// Command deploy shows a controller's use of the Go client: it deploys a release
// and waits for the verdict. With "make run" going:
//
//	go run ./examples/deploy -version v3
package main

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/podsvc/podsvc/client"
)

func main() {
	url := flag.String("url", "http://127.0.0.1:8080", "podsvc's address")
	app := flag.String("app", "shop", "the app's namespace")
	release := client.Workload{
		AppType: "web", Routable: true, Envs: map[string]string{"PORT": "8000"},
		Command: []string{"sh", "-c", "trap exit TERM; httpd -f -p $PORT -h /tmp & wait"},
	}
	flag.StringVar(&release.Image, "image", "localhost:5000/busybox:1", "a busybox image")
	flag.StringVar(&release.Version, "version", "v2", "the release")
	flag.Parse()
	if err := deploy(*url, *app, release); err != nil {
		log.Fatal(err)
	}
}

func deploy(url, app string, release client.Workload) error {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	var options []client.ClientOption
	if token := os.Getenv("PODSVC_TOKEN"); token != "" {
		options = append(options, client.WithToken(token))
	}
	podsvc, err := client.NewClientWithResponses(url, options...)
	if err != nil {
		return err
	}

	// All attempts have the same key, so they start only one job.
	params := &client.DeployParams{IdempotencyKey: rand.Text()}
	retrier := &client.Retrier{API: podsvc, RetryFor: time.Minute}
	started, err := client.Call[client.Job](ctx, retrier, func(ctx context.Context) (*http.Response, error) {
		return podsvc.Deploy(ctx, app, params, release)
	})
	if err != nil {
		return err
	}
	job, err := podsvc.WaitForJob(ctx, started.ID)
	if err != nil {
		return err
	}
	if job.Error != nil {
		return fmt.Errorf("%s: %s\n%s%s", job.Error.Reason, job.Error.Message, job.Error.LogTail, job.Error.Hint)
	}
	fmt.Printf("%s: %d of %d pods of %s are ready\n", job.Status, job.Progress.Ready, job.Progress.Desired, job.Version)
	return nil
}
