package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/podsvc/podsvc/internal/cli/display"
	"github.com/podsvc/podsvc/internal/cli/releasefile"
)

// fileLimit is the most that is read of a file, in MiB, and what is said of a larger one.
type fileLimit struct {
	mebibytes int
	why       string
}

// requestFile is four times what podsvc accepts, to allow for comments and UTF-16.
func requestFile() fileLimit { return fileLimit{1, "and a request may have only 256 KiB"} }

// console is a verb's standard streams. Its answer goes to out, and its progress and warnings to log.
type console struct {
	stdin    io.Reader
	stdout   io.Writer
	out, log *display.Screen
	// prompt is standard error even with -o json, for questions.
	prompt *display.Screen
	json   bool
}

func addOutputFlag(cmd *cobra.Command, format *string) {
	cmd.Flags().StringVarP(format, "output", "o", "text", "text or json")
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"text", "json"}, cobra.ShellCompDirectiveNoFileComp))
}

func (sys system) newConsole(cmd *cobra.Command, format string) (*console, error) {
	if format != "text" && format != "json" {
		return nil, errors.New("--output must be text or json")
	}
	c := &console{stdin: cmd.InOrStdin(), stdout: cmd.OutOrStdout(), json: format == "json"}
	progress := cmd.ErrOrStderr()
	if c.json {
		progress = io.Discard
	}
	c.out, c.log = display.NewScreen(c.stdout, sys.getenv), display.NewScreen(progress, sys.getenv)
	c.prompt = display.NewScreen(cmd.ErrOrStderr(), sys.getenv)
	return c, nil
}

// answer writes value as JSON, or else calls show.
func (c *console) answer(value any, show func()) error {
	if c.json {
		return display.JSON(c.stdout, value, "  ")
	}
	show()
	return nil
}

// requireOneStdin refuses a verb's files if "-" is among them twice.
func requireOneStdin(paths []string) error {
	if first := slices.Index(paths, "-"); first >= 0 && slices.Contains(paths[first+1:], "-") {
		return errors.New("only one of the files of -f and --env-file can be standard input")
	}
	return nil
}

func (c *console) addEnvFiles(ctx context.Context, request *releasefile.Request, paths []string) error {
	return c.addEnvFilesTo(ctx, request, "envs", paths)
}

func (c *console) addEnvFilesTo(ctx context.Context, request *releasefile.Request, field string, paths []string) error {
	for _, path := range paths {
		name, data, err := c.readFile(ctx, path, requestFile())
		if err != nil {
			return fmt.Errorf("--env-file: %w", err)
		}
		if err := request.AddEnvFile(field, name, data); err != nil {
			return err
		}
	}
	return nil
}

// readFile reads a file, or standard input for "-", and returns its name for messages. Ctrl-C ends the wait for it.
func (c *console) readFile(ctx context.Context, path string, limit fileLimit) (name string, data []byte, err error) {
	name, source := "stdin", c.stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return "", nil, err
		}
		defer file.Close()
		name, source = path, file
	}
	data, err = untilDone(ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(source, int64(limit.mebibytes)<<20+1)) })
	if len(data) > limit.mebibytes<<20 {
		err = fmt.Errorf("%s is over %d MiB, %s", name, limit.mebibytes, limit.why)
	}
	return name, data, err
}
