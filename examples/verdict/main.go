// Command verdict shows a deploy tool's use of package verdict: it waits for what
// has been applied to the cluster of your kubeconfig, and says what is wrong with it.
//
//	go run ./examples/verdict -n shop deployment/web service/web
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/podsvc/podsvc/verdict"
)

func main() {
	var target verdict.Target
	flag.StringVar(&target.Namespace, "n", "default", "the namespace, all of which is checked if no object is named")
	flag.Parse()
	for _, arg := range flag.Args() {
		kind, name, _ := strings.Cut(arg, "/")
		target.Objects = append(target.Objects, verdict.Object{Kind: kind, Name: name})
	}

	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), nil).ClientConfig()
	if err != nil {
		log.Fatal(err)
	}
	report, err := verdict.Wait(context.Background(), config, target, verdict.Options{
		Log: func(about verdict.Object, line string) { log.Printf("%s: %s", about, line) },
	})
	if err != nil {
		log.Fatal("there is no verdict: ", err)
	}
	show(report)
	if !report.OK() {
		os.Exit(1)
	}
}

func show(report verdict.Report) {
	for _, item := range report.Items {
		fmt.Printf("%s is %s\n", item.Object, item.Health)
		if p := item.Problem; p != nil {
			fmt.Printf("  %s: %s\n  %s\n%s", p.Reason, p.Message, p.Hint, p.LogTail)
		}
		for _, warning := range item.Warnings {
			fmt.Println("  warning:", warning.Message)
		}
	}
	for _, unseen := range report.Unseen {
		fmt.Println("not checked:", unseen)
	}
}
