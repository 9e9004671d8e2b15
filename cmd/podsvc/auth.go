package main

import (
	"errors"
	"fmt"
	"net"
	"strings"

	"go.uber.org/zap"
	"k8s.io/client-go/kubernetes"

	httpapi "github.com/podsvc/podsvc/internal/http"
	"github.com/podsvc/podsvc/internal/http/auth"
	"github.com/podsvc/podsvc/internal/loopback"
)

// The values of --auth.
const (
	authOwner      = "owner"
	authKubernetes = "kubernetes"
	authToken      = "token"
	authNone       = "none"
)

// completeAuth checks the auth flags, and gives --auth its default: owner on a
// loopback address, and kubernetes on any other.
func (o *options) completeAuth() error {
	if o.auth == "" {
		o.auth = authKubernetes
		if loopback.Is(o.listen) {
			o.auth = authOwner
		}
	}
	switch {
	case o.auth != authOwner && o.auth != authKubernetes && o.auth != authToken && o.auth != authNone:
		return fmt.Errorf("--auth %q: must be owner, kubernetes, token or none", o.auth)
	case o.auth == authOwner && !loopback.Is(o.listen):
		return fmt.Errorf("--auth owner needs a loopback address, but --listen is %s", o.listen)
	case o.auth == authToken && o.tokenFile == "":
		return errors.New("--auth token needs --token-file")
	case o.auth != authToken && o.tokenFile != "":
		return fmt.Errorf("--token-file would be ignored, since --auth is %s; pass --auth token", o.auth)
	}
	return nil
}

// checkTLS lets tokens and env values cross a network in the clear only if the operator says so.
func (o *options) checkTLS() error {
	switch {
	case (o.tlsCert == "") != (o.tlsKey == ""):
		return errors.New("--tls-cert and --tls-key must be given together")
	case o.tlsCert != "" && o.plainHTTP:
		return errors.New("pass --tls-cert or --plain-http, not both")
	case o.tlsCert == "" && !o.plainHTTP && !loopback.Is(o.listen):
		return fmt.Errorf("--listen %s is not a loopback address, so tokens and env values would cross the network in the clear; "+
			"pass --tls-cert and --tls-key, or --plain-http if a mesh or a proxy encrypts them", o.listen)
	}
	return nil
}

// newAuth returns the check of a listener's callers, and the listener to use and close in its place.
func newAuth(o *options, listener net.Listener, reviews kubernetes.Interface, log *zap.Logger) (httpapi.Auth, net.Listener, error) {
	switch o.auth {
	case authOwner:
		owned, err := loopback.IssueToken(listener)
		if err != nil {
			return nil, nil, fmt.Errorf("writing the owner's token: %w; set HOME to a folder of your own, or choose another --auth", err)
		}
		help := ownerHelp(o, owned)
		log.Info(help, zap.String("token_file", owned.Path))
		return auth.Owner{Token: owned.Token, Help: help}, owned, nil
	case authNone:
		log.Warn("with --auth none, anyone who can connect acts with podsvc's rights")
		return auth.None{AnyHost: !loopback.Is(o.listen)}, listener, nil
	case authToken:
		tokens, err := auth.NewTokens(o.tokenFile, log)
		if err != nil {
			return nil, nil, fmt.Errorf("--token-file: %w", err)
		}
		return tokens, listener, nil
	default:
		return auth.NewKubernetes(reviews), listener, nil
	}
}

// ownerHelp is read inside JSON, so it does without double quotes. Its command keeps
// the token out of curl's arguments, which other users can see.
func ownerHelp(o *options, owned *loopback.Listener) string {
	url := "http://" + owned.Addr().String()
	if o.tlsCert != "" {
		url = "https://" + owned.Addr().String()
	}
	file := "'" + strings.ReplaceAll(owned.Path, "'", `'\''`) + "'"
	return fmt.Sprintf("podsvc answers only the user who started it, whose token is in %[1]s and is new at each start. "+
		"That user's command line finds it. For the page, paste it at %[2]s/ui. "+
		"For curl: sed 's/^/Authorization: Bearer /' %[1]s | curl -H @- %[2]s/v1/jobs", file, url)
}
