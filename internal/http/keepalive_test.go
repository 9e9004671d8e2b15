package httpapi

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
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

func TestGzipFramesHoldExactlyWhatIsWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var sent, want bytes.Buffer
		frames := &gzipFrames{out: &sent}
		for n, size := range rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 80, 65535, 65536, 140_000}), 0, 5).Draw(t, "sizes") {
			before := sent.Len()
			if _, err := io.MultiWriter(frames, &want).Write(bytes.Repeat([]byte{byte(n)}, size)); err != nil || sent.Len() == before {
				t.Fatalf("a write of %d bytes sent %d: %v", size, sent.Len()-before, err)
			}
		}
		if _, err := gunzip(sent.Bytes()); err == nil {
			t.Fatal("it passes for whole before its end")
		}
		_ = frames.end()
		if got, err := gunzip(sent.Bytes()); err != nil || !bytes.Equal(got, want.Bytes()) {
			t.Fatalf("%d bytes became %d: %v", want.Len(), len(got), err)
		}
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
