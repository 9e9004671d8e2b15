package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/podsvc/podsvc/internal/cli/remote"
)

const (
	defaultServer = "127.0.0.1:8080"
	// Until podsvc has answered once, its address may be wrong, so a verb gives up sooner. One that
	// starts or follows a job is likely a pipeline's, and still waits for as long as a restart takes.
	firstRetryToRead   = 2 * time.Second
	firstRetryForAJob  = 15 * time.Second
	defaultRetryPeriod = 5 * time.Minute
)

// needs says what a verb that calls podsvc requires.
type needs int

const (
	// needsApp makes -n required.
	needsApp needs = 1 << iota
	// followsJob and startsJob mark the verbs that do so.
	followsJob
	startsJob
	changesApp = needsApp | followsJob | startsJob
)

// session is one verb's dealings with a podsvc.
type session struct {
	*console
	cmd    *cobra.Command
	server *remote.Server
	// app is the namespace. It is "" only for a verb that does without.
	app string
}

// callsPodsvc gives a command the flags that all such verbs have, and makes it call run.
func callsPodsvc(cmd *cobra.Command, need needs, run func(ctx context.Context, s *session, args []string) error) *cobra.Command {
	flags := cmd.Flags()
	flags.StringP("namespace", "n", "", "the app (default: $PODSVC_NAMESPACE)")
	flags.String("server", "", "podsvc's address (default: $PODSVC_SERVER, then "+defaultServer+")")
	flags.String("token", "", "bearer token (default: $PODSVC_TOKEN)")
	flags.String("token-file", "", "file with the token, read for each call (default: $PODSVC_TOKEN_FILE)")
	flags.String("ca-file", "", "PEM certificates by which to trust podsvc (default: $PODSVC_CA_FILE)")
	flags.Duration("retry-for", defaultRetryPeriod, "how long to keep trying once podsvc stops answering")
	if need&startsJob != 0 {
		flags.String("idempotency-key", "", "makes a second call with this key follow the first one's job (default: a new key)")
	}
	addOutputFlag(cmd)
	_ = cmd.RegisterFlagCompletionFunc("namespace", completing(appNames))
	if cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := newSession(cmd, need)
		if err != nil {
			return err
		}
		return run(cmd.Context(), s, args)
	}
	return cmd
}

func newSession(cmd *cobra.Command, need needs) (*session, error) {
	flags := cmd.Flags()
	setting := func(name string) string {
		value, _ := flags.GetString(name)
		if !isSet(flags, name) {
			value = os.Getenv("PODSVC_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_")))
		}
		return strings.TrimSpace(value)
	}
	console, err := newConsole(cmd)
	if err != nil {
		return nil, err
	}
	s := &session{console: console, cmd: cmd, app: setting("namespace")}
	if s.app == "" && need&needsApp != 0 {
		return nil, errors.New("name the app with -n, or set PODSVC_NAMESPACE; \"podsvc status\" lists the apps")
	}
	config := remote.Config{
		Address: cmp.Or(setting("server"), defaultServer), Token: setting("token"), TokenFile: setting("token-file"), CAFile: setting("ca-file"),
		OnTrouble: func(message string) { s.log.Say("%s", message) },
	}
	switch {
	case isSet(flags, "token") && isSet(flags, "token-file"):
		return nil, errors.New("pass --token or --token-file, not both")
	case isSet(flags, "token"), config.Token != "" && !isSet(flags, "token-file"):
		config.TokenFile = ""
	}
	switch config.RetryFor, _ = flags.GetDuration("retry-for"); {
	case isSet(flags, "retry-for"):
		config.FirstRetryFor = config.RetryFor
	case need&followsJob != 0:
		config.FirstRetryFor = firstRetryForAJob
	default:
		config.FirstRetryFor = firstRetryToRead
	}
	s.server, err = remote.New(config)
	return s, err
}

// commandLine returns a call of podsvc that reaches the same server. A token is left for the user to add.
func (s *session) commandLine(args ...string) string {
	for _, name := range []string{"server", "token-file", "ca-file"} {
		if flag := s.cmd.Flags().Lookup(name); flag.Changed {
			args = append(args, "--"+name, flag.Value.String())
		}
	}
	for i, arg := range args {
		if strings.ContainsFunc(arg, needsQuotes) {
			args[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
	}
	return "podsvc " + strings.Join(args, " ")
}

func needsQuotes(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("-_./:=@", r)
}
