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

// maxFileBytes is four times what podsvc accepts, which leaves room for comments and UTF-16.
const maxFileBytes = 1 << 20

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

func (s *session) filesFromStdin() int {
	files, _ := s.cmd.Flags().GetStringArray("file")
	envFiles, _ := s.cmd.Flags().GetStringArray("env-file")
	return len(slices.DeleteFunc(append(files, envFiles...), func(path string) bool { return path != "-" }))
}

// readFile reads a flag's file, or standard input for "-", and returns its name for messages. Ctrl-C ends the wait for it.
func (s *session) readFile(ctx context.Context, flag, path string) (name string, data []byte, err error) {
	name, source := "stdin", s.cmd.InOrStdin()
	if path == "-" && s.filesFromStdin() > 1 {
		return "", nil, errors.New("only one of the files of -f and --env-file can be standard input")
	}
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
		return "", nil, fmt.Errorf("--%s: %s is over 1 MiB, and a request may have only 256 KiB", flag, name)
	}
	return name, content, nil
}
