package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/podsvc/podsvc/internal/cli/releasefile"
)

// maxFileBytes is far above what podsvc accepts.
const maxFileBytes = 16 << 20

// fieldsByFlag names the field of a request that each flag sets.
type fieldsByFlag map[string]string

func addSupersedeFlag(cmd *cobra.Command) {
	cmd.Flags().Bool("supersede", false, "cancel the jobs ahead of this one, rather than wait for them")
}

// addWaitFlags adds the flags of waitFields.
func addWaitFlags(cmd *cobra.Command) {
	cmd.Flags().Duration("timeout", 0, "how long new pods get to become ready (default: podsvc's deploy_timeout)")
	addSupersedeFlag(cmd)
}

func waitFields() fieldsByFlag {
	return fieldsByFlag{"timeout": "deploy_timeout", "supersede": "supersede"}
}

// setFromFlags sets a field for each flag that has been passed. A duration becomes seconds.
func (s *session) setFromFlags(request *releasefile.Request, fields ...fieldsByFlag) error {
	for _, each := range fields {
		for name, field := range each {
			if !isSet(s.cmd.Flags(), name) {
				continue
			}
			var value any = s.cmd.Flags().Lookup(name).Value.String()
			if value == "" {
				// In a pipeline, this is a variable that was never set.
				return fmt.Errorf("--%s is empty; give it a value, or leave it out", name)
			}
			if duration, err := s.cmd.Flags().GetDuration(name); err == nil {
				value = int64((duration + time.Second - 1) / time.Second)
			}
			request.Set(field, value, "--"+name)
		}
	}
	return nil
}

func (s *session) addEnvFiles(ctx context.Context, request *releasefile.Request) error {
	paths, _ := s.cmd.Flags().GetStringArray("env-file")
	if file, _ := s.cmd.Flags().GetString("file"); file == "-" && slices.Contains(paths, "-") {
		return errors.New("only one of -f and --env-file can be standard input")
	}
	for _, path := range paths {
		name, data, err := s.readFile(ctx, "env-file", path)
		if err != nil {
			return err
		}
		if err := request.AddEnvFile(name, data); err != nil {
			return err
		}
	}
	return nil
}

// readFile reads a flag's file, or standard input for "-", and returns its name for messages. Ctrl-C ends the wait for it.
func (s *session) readFile(ctx context.Context, flag, path string) (name string, data []byte, err error) {
	name, source := "stdin", s.cmd.InOrStdin()
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return "", nil, fmt.Errorf("--%s: %w", flag, err)
		}
		defer file.Close()
		name, source = path, file
	}
	var content []byte
	done := make(chan error, 1)
	go func() {
		var err error
		content, err = io.ReadAll(io.LimitReader(source, maxFileBytes+1))
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", nil, ctx.Err()
	case err := <-done:
		if err != nil {
			return "", nil, fmt.Errorf("--%s: %w", flag, err)
		}
	}
	if len(content) > maxFileBytes {
		return "", nil, fmt.Errorf("--%s: %s is far larger than a request may be", flag, name)
	}
	return name, content, nil
}
