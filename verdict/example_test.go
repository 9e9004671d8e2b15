package verdict_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"k8s.io/client-go/rest"

	"github.com/podsvc/podsvc/verdict"
)

// A program in a pod asks what is unwell in a namespace.
func ExampleCheck() {
	config, err := rest.InClusterConfig()
	if err != nil {
		log.Fatal(err)
	}
	report, err := verdict.Check(context.Background(), config, verdict.Target{Namespace: "shop"})
	if err != nil {
		log.Fatal(err)
	}
	for _, item := range report.Items {
		if item.Problem != nil {
			fmt.Printf("%s is %s: %s\n", item.Object, item.Health, item.Problem.Message)
		}
	}
}

// It has applied some objects, and waits until they work and have then stayed up for 30 s.
func ExampleWait() {
	config, err := rest.InClusterConfig()
	if err != nil {
		log.Fatal(err)
	}
	applied := verdict.Target{Namespace: "shop", Objects: []verdict.Object{
		{APIVersion: "apps/v1", Kind: "Deployment", Name: "web"},
		{APIVersion: "batch/v1", Kind: "Job", Name: "migrate"},
	}}
	report, err := verdict.Wait(context.Background(), config, applied, verdict.Options{Watch: 30 * time.Second})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("it works:", report.OK())
}
