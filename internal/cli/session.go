package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/cli/remote"
)

const (
	defaultServer   = "127.0.0.1:8080"
	defaultRetryFor = 5 * time.Minute
	// Until podsvc has answered once, its address may be wrong, so a verb gives up sooner. One that
	// starts or follows a job is likely a pipeline's, and still waits for as long as a restart takes.
	firstRetryForRead = 2 * time.Second
	firstRetryForJob  = 15 * time.Second
)

// session is one verb's dealings with a podsvc.
type session struct {
	*console
	podsvc *client.Retrier
	// app is the namespace. It is "" only for a verb that does without.
	app string
	// idempotencyKey is "" unless the user has chosen the key of the job to start.
	idempotencyKey string
	// meta has the KEY=VALUE notes on the job to start.
	meta []string
	// serverFlags are the arguments with which another verb reaches the same podsvc. They never hold a token.
	serverFlags []string
}

// runFunc is the work of a verb that calls podsvc.
type runFunc func(ctx context.Context, s *session, args []string) error

// connection holds the options that all verbs which call podsvc share, and opens their session.
type connection struct {
	sys           system
	firstRetryFor time.Duration

	namespace, server, token, tokenFile, caFile optional[string]
	retryFor                                    optional[time.Duration]
	output, idempotencyKey                      string
	meta                                        []string
}

func newConnection(sys system, firstRetryFor time.Duration) *connection {
	return &connection{sys: sys, firstRetryFor: firstRetryFor, retryFor: optional[time.Duration]{value: defaultRetryFor}}
}

// bind gives a command the connection's flags, and makes it call run.
func (c *connection) bind(cmd *cobra.Command, run runFunc) *cobra.Command {
	c.namespace.addFlag(cmd, "namespace", "n", "the app (default: $PODSVC_NAMESPACE)")
	c.server.addFlag(cmd, "server", "", "podsvc's address (default: $PODSVC_SERVER, then "+defaultServer+")")
	c.token.addFlag(cmd, "token", "", "bearer token (default: $PODSVC_TOKEN)")
	c.tokenFile.addFlag(cmd, "token-file", "", "file with the token, read for each call (default: $PODSVC_TOKEN_FILE)")
	c.caFile.addFlag(cmd, "ca-file", "", "PEM certificates by which to trust podsvc (default: $PODSVC_CA_FILE)")
	c.retryFor.addFlag(cmd, "retry-for", "", "how long to keep trying once podsvc stops answering")
	addOutputFlag(cmd, &c.output)
	_ = cmd.RegisterFlagCompletionFunc("namespace", c.complete(appNames))
	if cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := c.open(cmd)
		if err != nil {
			return err
		}
		return run(cmd.Context(), s, args)
	}
	return cmd
}

// requireApp makes a verb refuse to run without an app.
func requireApp(run runFunc) runFunc {
	return func(ctx context.Context, s *session, args []string) error {
		if s.app == "" {
			return errors.New("name the app with -n, or set PODSVC_NAMESPACE; \"podsvc status\" lists the apps")
		}
		return run(ctx, s, args)
	}
}

func (c *connection) open(cmd *cobra.Command) (*session, error) {
	console, err := c.sys.newConsole(cmd, c.output)
	if err != nil {
		return nil, err
	}
	config := remote.Config{
		Address: cmp.Or(c.flagOrEnv(c.server, "PODSVC_SERVER"), defaultServer), CAFile: c.flagOrEnv(c.caFile, "PODSVC_CA_FILE"),
		Token: c.flagOrEnv(c.token, "PODSVC_TOKEN"), TokenFile: c.flagOrEnv(c.tokenFile, "PODSVC_TOKEN_FILE"),
	}
	switch {
	case c.token.given() && c.tokenFile.given():
		return nil, errors.New("pass --token or --token-file, not both")
	case c.token.given(), config.Token != "" && !c.tokenFile.given():
		config.TokenFile = ""
	}
	podsvc, err := c.sys.connectPodsvc(config)
	if err != nil {
		return nil, err
	}
	podsvc.RetryFor = c.retryFor.value
	if !c.retryFor.given() {
		podsvc.FirstRetryFor = c.firstRetryFor
	}
	podsvc.OnTrouble = func(trouble error, retryFor time.Duration) {
		console.log.Say("%s: %v; trying again for up to %s", podsvc.URL, trouble, retryFor)
	}
	s := &session{console: console, podsvc: podsvc, app: c.flagOrEnv(c.namespace, "PODSVC_NAMESPACE"), idempotencyKey: c.idempotencyKey, meta: c.meta}
	for _, option := range []optional[string]{c.server, c.tokenFile, c.caFile} {
		if option.given() {
			s.serverFlags = append(s.serverFlags, "--"+option.flag.Name, option.value)
		}
	}
	return s, nil
}

func (c *connection) flagOrEnv(option optional[string], variable string) string {
	if option.given() {
		return strings.TrimSpace(option.value)
	}
	return strings.TrimSpace(c.sys.getenv(variable))
}

// commandLine returns a call of podsvc that reaches the same server, to be pasted into a shell.
func (s *session) commandLine(args ...string) string {
	line := "podsvc"
	for _, arg := range append(args, s.serverFlags...) {
		if strings.ContainsFunc(arg, needsQuotes) {
			arg = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
		line += " " + arg
	}
	return line
}

func needsQuotes(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("-_./:=@", r)
}
