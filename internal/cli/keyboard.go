package cli

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"
)

// The keys that a terminal in raw mode leaves to its reader.
const (
	ctrlC, ctrlD, ctrlU = 3, 4, 21
	ctrlH, backspace    = 8, 127
)

// keyboard returns standard input if that is a terminal, or nil.
func (c *console) keyboard() *os.File {
	if file, isFile := c.stdin.(*os.File); isFile && term.IsTerminal(int(file.Fd())) {
		return file
	}
	return nil
}

// confirm asks a question to which only y or yes agrees.
func (c *console) confirm(ctx context.Context, keyboard io.Reader, question string) (bool, error) {
	c.prompt.Ask(question + " [y/N] ")
	line, err := untilDone(ctx, func() (string, error) { return bufio.NewReader(keyboard).ReadString('\n') })
	if err != nil {
		c.prompt.Say("")
		return false, ctx.Err()
	}
	answer := strings.ToLower(strings.TrimSpace(line))
	return answer == "y" || answer == "yes", nil
}

// askUnseen reads a line with no echo. It uses raw mode, since a terminal would cut a long line, and leave a paste's other lines to the shell.
func (c *console) askUnseen(ctx context.Context, keyboard *os.File, question string) (string, error) {
	before, err := term.MakeRaw(int(keyboard.Fd()))
	if err != nil {
		return "", err
	}
	defer func() {
		_ = term.Restore(int(keyboard.Fd()), before) // It fails only if the terminal is gone.
		c.prompt.Say("")
	}()
	c.prompt.Ask(question)
	return untilDone(ctx, func() (string, error) { return readRawLine(keyboard) })
}

func readRawLine(keyboard io.Reader) (string, error) {
	var line []byte
	for keys := make([]byte, 64<<10); ; {
		n, err := keyboard.Read(keys)
		if err != nil {
			return "", err
		}
		for i, key := range keys[:n] {
			switch key {
			case '\r', '\n', ctrlD:
				if len(bytes.TrimSpace(keys[i+1:n])) > 0 {
					return "", errors.New("the value has several lines; pass it from a file, with <")
				}
				return string(line), nil
			case ctrlC:
				return "", context.Canceled
			case ctrlU:
				line = nil
			case ctrlH, backspace:
				_, size := utf8.DecodeLastRune(line)
				line = line[:len(line)-size]
			default:
				line = append(line, key)
			}
		}
	}
}

// untilDone waits for a read that nothing can break off, but only for as long as ctx lasts.
func untilDone[T any](ctx context.Context, read func() (T, error)) (none T, _ error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return none, ctx.Err()
	case err := <-done:
		return value, err
	}
}
