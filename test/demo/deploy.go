package main

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/podsvc/podsvc/client"
)

// release is the request that releases the sample app: a migration, a web server and a worker.
func release(image, version string, withMigration bool) string {
	migration := ""
	if withMigration {
		migration = `"release_command": {"args": ["echo", "3 tables migrated"]},`
	}
	return fmt.Sprintf(`{
    "version": %q, "image": %q, "envs": {"PORT": 8000}, "watch_seconds": 3, "command": ["sh", "-c"], %s
    "processes": {
      "web": {"args": ["trap exit TERM; echo shop %[1]s >/tmp/index.html; echo listening on $PORT; httpd -f -p $PORT -h /tmp & wait"], "replicas": 2, "routable": true},
      "worker": {"args": ["trap exit TERM; sleep 999999 & wait"]}
    }
  }`, version, image, migration)
}

// deploy does what a web controller does: it posts a release, then polls the job's
// log, which it prints. It returns an error unless the job succeeded.
func deploy(ctx context.Context, out io.Writer, api *client.ClientWithResponses, request string) error {
	fmt.Fprintf(out, "\nPOST /v1/namespaces/%s/releases\n", appNamespace)
	accepted, err := api.ReleaseWithBodyWithResponse(ctx, appNamespace, nil, "application/json", strings.NewReader(request))
	if err != nil {
		return err
	}
	if accepted.JSON202 == nil {
		return fmt.Errorf("the release was answered with %s: %s", accepted.Status(), accepted.Body)
	}
	id := accepted.JSON202.ID
	fmt.Fprintf(out, "%s, job %s\n", accepted.Status(), id)
	if err := printLog(ctx, out, api, id); err != nil {
		return err
	}
	job, err := api.GetJobWithResponse(ctx, id, nil)
	if err != nil {
		return err
	}
	if job.JSON200 == nil || job.JSON200.Status != client.JobStatusSucceeded {
		return fmt.Errorf("the release did not succeed: %s", job.Body)
	}
	return nil
}

// printLog prints each line of a job's log once, until the job has finished.
func printLog(ctx context.Context, out io.Writer, api *client.ClientWithResponses, id string) error {
	for cursor := (client.GetJobLogParams{}); ; {
		response, err := api.GetJobLogWithResponse(ctx, id, &cursor)
		if err != nil {
			return err
		}
		log := response.JSON200
		if log == nil {
			return fmt.Errorf("the request for the job's log was answered with %s: %s", response.Status(), response.Body)
		}
		for _, line := range log.Items {
			fmt.Fprintf(out, "  %s  %s\n", line.Time.Local().Format(time.TimeOnly), line.Message)
		}
		if log.Done {
			return nil
		}
		cursor.After = log.Next
		if err := pause(ctx); err != nil {
			return err
		}
	}
}
