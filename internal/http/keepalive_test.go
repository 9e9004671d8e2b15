package httpapi

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestASilentLogGetsALineOnlyBetweenItsOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got strings.Builder
		err := keepAlive(&got, "idle\n", func(out io.Writer) error {
			for _, step := range []struct {
				text    string
				silence time.Duration
			}{{"one\n", keepAliveInterval - 1}, {"two\n", 2*keepAliveInterval + 1}, {"thr", keepAliveInterval + 1}, {"ee\n", 0}} {
				_, _ = io.WriteString(out, step.text)
				time.Sleep(step.silence)
			}
			return nil
		})
		time.Sleep(2 * keepAliveInterval)
		equal(t, "log", []any{got.String(), err}, []any{"one\ntwo\nidle\nidle\nthree\n", nil})
	})
}

// piped is an answer whose body can be read while it is being written.
type piped struct {
	*httptest.ResponseRecorder
	body io.Writer
}

func (p piped) Write(data []byte) (int, error) { return p.body.Write(data) }

type byteCount struct{ atomic.Int64 }

func (c *byteCount) Write(data []byte) (int, error) {
	c.Add(int64(len(data)))
	return len(data), nil
}

func TestAGzipLogGivesEachLineAtOnceAndFillsSilenceWithNoByte(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sent, body := io.Pipe()
		request := httptest.NewRequest(http.MethodGet, "/", nil)
		request.Header.Set("Accept-Encoding", "gzip")
		go func() {
			defer body.Close()
			streamLog(t.Context(), piped{httptest.NewRecorder(), body}, request, true, "idle\n", func(out io.Writer) error {
				_, _ = io.WriteString(out, "one\n")
				time.Sleep(keepAliveInterval + time.Second)
				return nil
			})
		}()
		var raw byteCount
		began := time.Now()
		log, err := gzip.NewReader(io.TeeReader(sent, &raw))
		if err != nil {
			t.Fatal(err)
		}
		lines := bufio.NewReader(log)
		line, _ := lines.ReadString('\n')
		equal(t, "the first line, and its delay", []any{line, time.Since(began)}, []any{"one\n", time.Duration(0)})

		sizeInSilence := make(chan int64, 1)
		before := raw.Load()
		time.AfterFunc(keepAliveInterval+time.Second/2, func() { sizeInSilence <- raw.Load() })
		rest, err := io.ReadAll(lines)
		equal(t, "the rest, and whether anything was sent in the silence", []any{string(rest), err, <-sizeInSilence > before}, []any{"", nil, true})
	})
}

func gunzip(data []byte) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(reader)
}

func TestOnlyAFollowedLogIsGzipAndOnlyForACallerThatAcceptsIt(t *testing.T) {
	for accepted, want := range map[string]string{
		"": "", "identity": "", "gzip;q=0": "", "br, gzip; q=0.000": "", "gzip": "gzip", "deflate, GZIP;q=0.5": "gzip",
	} {
		for query, want := range map[string]string{"": "", "?follow=true": want} {
			f, w := newFixture(t), httptest.NewRecorder()
			request := f.request(http.MethodGet, podPath+"/logs"+query, "")
			request.Header.Set("Accept-Encoding", accepted)
			f.handler.ServeHTTP(w, request)
			log, err := gunzip(w.Body.Bytes())
			if errors.Is(err, gzip.ErrHeader) && want == "" {
				log, err = w.Body.Bytes(), nil
			}
			equal(t, accepted+query, []any{w.Header().Get("Content-Encoding"), string(log), err}, []any{want, "<html>héllo\n", nil})
		}
	}
}
