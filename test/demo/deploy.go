package main

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/podsvc/podsvc/client"
)

// release is the request that deploys the sample app, a web server. It holds no
// single quote, so it can go between two on a command line.
func release(image, version string) string {
	return fmt.Sprintf(`{
    "app_type": "web", "version": %q, "image": %q,
    "replicas": 2, "routable": true, "envs": {"PORT": 8000},
    "command": ["sh", "-c", "trap exit TERM; echo listening on $PORT; httpd -f -p $PORT -h /tmp & wait"]
  }`, version, image)
}

// deploy does what a web controller does: it posts a release, then polls the job's
// log, which it prints. It returns the job's id, and an error unless it succeeded.
func deploy(ctx context.Context, out io.Writer, api *client.ClientWithResponses, request string) (string, error) {
	fmt.Fprintf(out, "\nPOST /v1/namespaces/%s/deploy\n", appNamespace)
	accepted, err := api.DeployWithBodyWithResponse(ctx, appNamespace, nil, "application/json", strings.NewReader(request))
	if err != nil {
		return "", err
	}
	if accepted.JSON202 == nil {
		return "", fmt.Errorf("the deploy was answered with %s: %s", accepted.Status(), accepted.Body)
	}
	id := accepted.JSON202.ID
	fmt.Fprintf(out, "%s, job %s\n", accepted.Status(), id)
	if err := printLog(ctx, out, api, id); err != nil {
		return id, err
	}
	job, err := api.GetJobWithResponse(ctx, id, nil)
	if err != nil {
		return id, err
	}
	if job.JSON200 == nil || job.JSON200.Status != client.JobStatusSucceeded {
		return id, fmt.Errorf("the deploy did not succeed: %s", job.Body)
	}
	return id, nil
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
