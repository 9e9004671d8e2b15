package main

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
)

func parse(env map[string]string, args ...string) (*options, error) {
	var o options
	flags := pflag.NewFlagSet("serve", pflag.ContinueOnError)
	o.register(flags)
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	return &o, errors.Join(readEnvironment(flags, func(name string) string { return env[name] }), o.complete())
}

func TestFlagsComeBeforeTheEnvironment(t *testing.T) {
	o, err := parse(map[string]string{"PODSVC_JOB_TTL": "1h", "PODSVC_HERITAGE": "env", "PODSVC_NAMESPACES": "shop, blog"}, "--heritage", "flag")
	if err != nil || o.limits.TTL != time.Hour || o.heritage != "flag" || strings.Join(o.namespaces, "|") != "shop|blog" {
		t.Errorf("%+v, %v", o, err)
	}
}

func TestDebugFollowsDeisDebug(t *testing.T) {
	for value, want := range map[string]bool{"": false, "0": false, "False": false, "1": true, "true": true, "yes": true} {
		if o, err := parse(map[string]string{"DEIS_DEBUG": value}); err != nil || o.deisDebug != want {
			t.Errorf("DEIS_DEBUG=%s: %v, %v", value, o.deisDebug, err)
		}
	}
}

func TestEveryWrongFlagIsNamed(t *testing.T) {
	_, err := parse(map[string]string{"PODSVC_MAX_FINISHED_JOBS": "many"},
		"--listen", "8080", "--state-namespace", "A_b", "--heritage", "", "--job-ttl", "0s", "--auth", "magic", "--canary-metrics", os.DevNull)
	for _, name := range []string{"PODSVC_MAX_FINISHED_JOBS", "--listen", "--state-namespace", "--heritage", "--job-ttl", "--auth", "--canary-metrics"} {
		if err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s is not named in: %v", name, err)
		}
	}
}

func TestNoAddressIsOpenByDefault(t *testing.T) {
	for listen, want := range map[string]string{
		"127.0.0.1:1": authOwner, "[::1]:1": authOwner, "localhost:1": authOwner,
		":1": authKubernetes, "0.0.0.0:1": authKubernetes, "[::]:1": authKubernetes, "localhost.example:1": authKubernetes,
	} {
		if o, err := parse(nil, "--listen", listen, "--plain-http"); err != nil || o.auth != want {
			t.Errorf("%s: %s, %v", listen, o.auth, err)
		}
		if o, err := parse(nil, "--listen", listen, "--plain-http", "--auth", "none"); err != nil || o.auth != authNone {
			t.Errorf("%s with --auth none: %s, %v", listen, o.auth, err)
		}
	}
}

func TestPlainHTTPOffLoopbackMustBeAskedFor(t *testing.T) {
	for args, refused := range map[string]bool{
		"--listen :1": true, "--listen 10.0.0.7:1 --auth none": true, "--listen :1 --plain-http=false": true,
		"--listen :1 --plain-http --tls-cert f --tls-key f": true,
		"--listen :1 --plain-http":                          false, "--listen :1 --tls-cert f --tls-key f": false, "--listen localhost:1": false,
	} {
		if _, err := parse(nil, strings.Fields(args)...); (err != nil) != refused || refused && !strings.Contains(err.Error(), "--plain-http") {
			t.Errorf("%s: %v", args, err)
		}
	}
}

func TestHalfASettingIsRefused(t *testing.T) {
	for args, missing := range map[string]string{
		"--auth token": "--token-file", "--token-file f": "--auth token",
		"--tls-cert f": "--tls-key", "--tls-key f": "--tls-cert", "--max-streams 0": "--max-streams",
	} {
		if _, err := parse(nil, strings.Fields(args)...); err == nil || !strings.Contains(err.Error(), missing) {
			t.Errorf("%s: %v", args, err)
		}
	}
}

func TestTheManualListsEveryFlag(t *testing.T) {
	page, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	newServe().Flags().VisitAll(func(flag *pflag.Flag) {
		if !strings.Contains(string(page), "`--"+flag.Name+"`") {
			t.Errorf("--%s is missing", flag.Name)
		}
	})
}
