// Package client calls podsvc from Go. Most of it is generated from
// api/openapi.yaml, which describes each route and field.
//
// To deploy, and wait up to a minute for the verdict:
//
//	c, err := client.NewClientWithResponses("http://127.0.0.1:8080")
//	...
//	answer, err := c.DeployWithResponse(ctx, "shop", &client.DeployParams{Wait: 60},
//		client.Workload{Image: "registry.example.com/shop:v7", Version: "v7", AppType: "web"})
//
// An error means that no readable answer came. A refusal is an answer whose
// JSON202 is nil and whose Body is a [Problem]. A deploy that failed is a [Job]
// with an Error. [ClientWithResponses.WaitForJob] waits for as long as it takes;
// examples/deploy is a whole program. [ClientWithResponses.WatchJobs] follows all
// jobs on one connection.
//
// Pass [WithToken] unless podsvc runs with --auth none. The generated methods make
// one attempt. [Call] repeats any of them by the table in docs/using.md, and a
// [Retrier] also follows a command's output or an app's log.
//
// The WithResponse methods read the whole answer. To follow a log, call
// [Client.GetPodLog] and read the response's body.
package client
