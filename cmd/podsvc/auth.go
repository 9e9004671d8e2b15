package main

import (
	"errors"
	"fmt"

	"go.uber.org/zap"
	"k8s.io/client-go/kubernetes"

	httpapi "github.com/podsvc/podsvc/internal/http"
	"github.com/podsvc/podsvc/internal/http/auth"
)

// The values of --auth.
const (
	authKubernetes = "kubernetes"
	authToken      = "token"
	authNone       = "none"
)

// completeAuth checks the auth flags, and gives --auth its default: none on a
// loopback address, and kubernetes on any other.
func (o *options) completeAuth() error {
	if o.auth == "" {
		o.auth = authKubernetes
		if auth.IsLoopback(o.listen) {
			o.auth = authNone
		}
	}
	switch {
	case o.auth != authKubernetes && o.auth != authToken && o.auth != authNone:
		return fmt.Errorf("--auth %q: must be kubernetes, token or none", o.auth)
	case o.auth == authToken && o.tokenFile == "":
		return errors.New("--auth token needs --token-file")
	case o.auth != authToken && o.tokenFile != "":
		return fmt.Errorf("--token-file would be ignored, since --auth is %s; pass --auth token", o.auth)
	}
	return nil
}

func newAuth(o *options, reviews kubernetes.Interface, log *zap.Logger) (httpapi.Auth, error) {
	exposed := !auth.IsLoopback(o.listen)
	if exposed && o.auth == authNone {
		log.Warn("with --auth none, anyone who can connect acts with podsvc's rights")
	} else if exposed && o.tlsCert == "" {
		log.Warn("without --tls-cert, tokens and env values cross the network in the clear unless something else encrypts them")
	}
	switch o.auth {
	case authNone:
		return auth.None{AnyHost: exposed}, nil
	case authToken:
		tokens, err := auth.NewTokens(o.tokenFile, log)
		if err != nil {
			return nil, fmt.Errorf("--token-file: %w", err)
		}
		return tokens, nil
	default:
		return auth.NewKubernetes(reviews), nil
	}
}
