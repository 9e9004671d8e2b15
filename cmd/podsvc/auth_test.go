package main

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
)

func TestAuthIsOpenOnlyWhenAsked(t *testing.T) {
	t.Setenv("HOME", "")
	t.Setenv("XDG_CONFIG_HOME", "")
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	for _, tt := range []struct {
		options  options
		want     string
		warnings int
	}{
		{options{listen: "127.0.0.1:8080"}, "set HOME to a folder of your own, or choose another --auth", 0},
		{options{listen: "[::1]:8080", auth: authNone}, "auth.None{AnyHost:false}", 1},
		{options{listen: ":8080"}, "auth.Kubernetes", 0},
		{options{listen: "0.0.0.0:8080", auth: authOwner}, "needs a loopback address", 0},
		{options{listen: ":8080", auth: authNone}, "auth.None{AnyHost:true}", 1},
		{options{listen: ":8080", auth: "off"}, "must be owner, kubernetes, token or none", 0},
		{options{listen: ":8080", auth: authToken}, "needs --token-file", 0},
		{options{listen: "localhost:8080", tokenFile: "tokens"}, "would be ignored", 0},
		{options{listen: "localhost:8080", auth: authToken, tokenFile: "absent"}, "--token-file: open absent", 0},
	} {
		core, logs := observer.New(zap.WarnLevel)
		var callers any
		err := tt.options.completeAuth()
		if err == nil {
			callers, _, err = newAuth(&tt.options, listener, nil, zap.New(core))
		}
		if got := fmt.Sprintf("%#v, %v", callers, err); !strings.Contains(got, tt.want) || logs.Len() != tt.warnings {
			t.Errorf("--listen %s: got %s and %d warnings, want %s and %d", tt.options.listen, got, logs.Len(), tt.want, tt.warnings)
		}
	}
}
