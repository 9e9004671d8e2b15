package cli

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/podsvc/podsvc/internal/cli/releasefile"
)

// startDetached starts a run, and writes its job's id. input is what the command would have read otherwise, or nil.
func (s *session) startDetached(ctx context.Context, request *releasefile.Request, input io.Reader) error {
	if isFileWithContent(input) {
		return errors.New("--detach cannot send standard input; leave it out, or pass --no-input")
	}
	if input != nil { // CI runners leave an empty pipe open, so a pipe is not refused.
		s.log.Say("warning: with --detach, the command does not get standard input")
	}
	job, err := start(ctx, s, s.podsvc.API.RunWithBody, request)
	if err != nil {
		return err
	}
	return s.answer(job.JSON, func() {
		s.out.Say("%s", job.Value.ID)
		s.log.Say("%s", s.jobAdvice(job.Value.ID))
	})
}

func isFileWithContent(input io.Reader) bool {
	file, isFile := input.(fs.File)
	if !isFile {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular() && info.Size() > 0
}
