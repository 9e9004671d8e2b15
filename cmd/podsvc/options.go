package main

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"go.uber.org/zap/zapcore"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/canarymetrics"
	"github.com/podsvc/podsvc/internal/jobs"
)

// options are the flags of podsvc serve.
type options struct {
	listen, pprofListen        string
	kubeconfig, context        string
	stateNamespace             string
	namespaces                 []string
	heritage                   string
	auth, tokenFile            string
	tlsCert, tlsKey            string
	plainHTTP                  bool
	maxStreams, releaseHistory int
	allowFields                []string
	allowed                    spec.Allowed
	canaryMetricsFile          string
	canaryMetrics              *canarymetrics.Metrics
	deisDebug, metricsByApp    bool
	limits                     jobs.Limits
	storeSize                  resource.QuantityValue
	shutdownDelay              time.Duration
	logLevel                   zapcore.Level
}

func (o *options) register(flags *pflag.FlagSet) {
	o.storeSize.Quantity = resource.MustParse("256Mi")

	flags.StringVar(&o.listen, "listen", "127.0.0.1:8080", "address to serve on")
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "kubeconfig file (default: $KUBECONFIG, ~/.kube/config, then in-cluster)")
	flags.StringVar(&o.context, "context", "", "kubeconfig context (default: the current one)")
	flags.StringVar(&o.stateNamespace, "state-namespace", "podsvc-state", "namespace of the job records and the Lease")
	flags.StringSliceVar(&o.namespaces, "namespaces", nil, "serve only these namespaces (default: all)")
	flags.StringVar(&o.heritage, "heritage", "deis", "heritage label of the pods, Deployments and CronJobs that podsvc may touch")
	flags.StringVar(&o.auth, "auth", "", "who may call: owner, kubernetes, token or none (default: owner on loopback, else kubernetes)")
	flags.StringVar(&o.tokenFile, "token-file", "", "for --auth token: one token a line, reloaded on change")
	flags.StringVar(&o.tlsCert, "tls-cert", "", "serve HTTPS with this PEM certificate chain, reloaded on change")
	flags.StringVar(&o.tlsKey, "tls-key", "", "the PEM key of --tls-cert, reloaded on change")
	flags.BoolVar(&o.plainHTTP, "plain-http", false, "serve without TLS off loopback, behind a mesh or a proxy that encrypts")
	flags.IntVar(&o.maxStreams, "max-streams", 10_000, "open streams and held answers, past which a request for one gets 429, unless its namespace has few")
	flags.StringSliceVar(&o.allowFields, "allow-fields", nil, "let requests use these fields: "+spec.AllowAll.String()+" (default: none)")
	flags.IntVar(&o.releaseHistory, "release-history", 10, "how many releases an app's history keeps, with their env Secrets")
	flags.StringVar(&o.canaryMetricsFile, "canary-metrics", "", "have Prometheus judge each canary by the queries in this YAML or JSON file, read at start-up")
	flags.BoolVar(&o.metricsByApp, "metrics-by-app", false, "name each unwell process type and its namespace in /metrics, which needs no token")
	flags.BoolVar(&o.deisDebug, "deis-debug", false, "add DEIS_DEBUG=1 to app containers (default: from $DEIS_DEBUG)")
	flags.DurationVar(&o.limits.TTL, "job-ttl", 24*time.Hour, "how long a finished job is kept")
	flags.IntVar(&o.limits.Unfinished, "max-unfinished-jobs", 10_000, "queued and running jobs, past which a start gets 429, unless its namespace has few")
	flags.IntVar(&o.limits.Finished, "max-finished-jobs", 20_000, "finished jobs; past it those with no idempotency key go early, and if those with one fill it a start gets 429")
	flags.Var(&o.storeSize, "max-store-size", "job records and output together; past it outputs and logs go early, then finished jobs with no key, and then a start gets 429")
	flags.DurationVar(&o.shutdownDelay, "shutdown-delay", 0, "how long to keep serving after SIGTERM, while load balancers take notice")
	flags.StringVar(&o.pprofListen, "pprof-listen", "", "serve Go's profiles at /debug/pprof/ on this address, with no token (default: off)")
	flags.TextVar(&o.logLevel, "log-level", zapcore.InfoLevel, "debug, info, warn or error")
}

// readEnvironment gives each flag that was not passed the value of PODSVC_<FLAG>.
func readEnvironment(flags *pflag.FlagSet, getenv func(string) string) error {
	var errs []error
	flags.VisitAll(func(flag *pflag.Flag) {
		name := "PODSVC_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		value := strings.TrimSpace(getenv(name))
		if flag.Name == "deis-debug" && value == "" {
			off := slices.Contains([]string{"", "0", "false", "no", "off"}, strings.ToLower(strings.TrimSpace(getenv("DEIS_DEBUG"))))
			value = fmt.Sprint(!off)
		}
		if !flag.Changed && value != "" {
			if err := flag.Value.Set(value); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", name, err))
			}
		}
	})
	return errors.Join(errs...)
}

// complete fills in what follows from other flags, and names every wrong one.
func (o *options) complete() error {
	var errs []error
	check := func(flag, value string, problems ...string) {
		if len(problems) > 0 {
			errs = append(errs, fmt.Errorf("--%s %q: %s", flag, value, problems[0]))
		}
	}
	positive := func(flag string, ok bool) {
		if !ok {
			errs = append(errs, fmt.Errorf("--%s must be above zero", flag))
		}
	}

	if _, _, err := net.SplitHostPort(o.listen); err != nil {
		check("listen", o.listen, "must be a host and a port, such as 127.0.0.1:8080 or :8080")
	}
	if _, _, err := net.SplitHostPort(o.pprofListen); err != nil && o.pprofListen != "" {
		check("pprof-listen", o.pprofListen, "must be a host and a port, such as 127.0.0.1:6060")
	}
	errs = append(errs, o.completeAuth(), o.checkTLS())
	check("state-namespace", o.stateNamespace, validation.IsDNS1123Label(o.stateNamespace)...)
	for i, namespace := range o.namespaces {
		o.namespaces[i] = strings.TrimSpace(namespace)
		check("namespaces", namespace, validation.IsDNS1123Label(o.namespaces[i])...)
	}
	check("heritage", o.heritage, validation.IsValidLabelValue(o.heritage)...)
	if o.heritage == "" {
		check("heritage", "", "must not be empty")
	}
	var err error
	if o.allowed, err = spec.ParseAllowed(o.allowFields); err != nil {
		errs = append(errs, fmt.Errorf("--allow-fields: %w", err))
	}
	if o.canaryMetricsFile != "" {
		if o.canaryMetrics, err = canarymetrics.Load(o.canaryMetricsFile); err != nil {
			errs = append(errs, fmt.Errorf("--canary-metrics: %w", err))
		}
	}
	positive("release-history", o.releaseHistory > 0)
	o.limits.Bytes = o.storeSize.Value()
	positive("max-streams", o.maxStreams > 0)
	positive("job-ttl", o.limits.TTL > 0)
	positive("max-unfinished-jobs", o.limits.Unfinished > 0)
	positive("max-finished-jobs", o.limits.Finished > 0)
	positive("max-store-size", o.limits.Bytes > 0)
	return errors.Join(errs...)
}

func (o *options) manifest() manifest.Options {
	return manifest.Options{Heritage: o.heritage, Debug: o.deisDebug, Allowed: o.allowed}
}
