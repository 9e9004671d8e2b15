package auth

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"golang.org/x/sync/singleflight"
	"k8s.io/apimachinery/pkg/util/cache"
)

const (
	// answerTTL is how long a revoked token or right can go on working.
	answerTTL     = 10 * time.Second
	maxAnswers    = 8192
	reviewTimeout = 5 * time.Second
)

// answers remembers reviews by a hash of the question, which may be a token.
type answers[T any] struct {
	known   *cache.LRUExpireCache
	pending singleflight.Group
}

func newAnswers[T any]() *answers[T] {
	return &answers[T]{known: cache.NewLRUExpireCache(maxAnswers)}
}

// get returns the answer to a question, from memory or from review. Those who ask
// at once share one review. An error is not remembered.
func (a *answers[T]) get(ctx context.Context, question []byte, review func(context.Context) (T, error)) (T, error) {
	key := sha256.Sum256(question)
	if answer, ok := a.known.Get(key); ok {
		return answer.(T), nil
	}
	shared := a.pending.DoChan(string(key[:]), func() (any, error) {
		// The first caller's hanging up must not fail the others.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), reviewTimeout)
		defer cancel()
		asked := time.Now()
		answer, err := review(ctx)
		if err == nil {
			a.known.Add(key, answer, answerTTL-time.Since(asked))
		}
		return answer, err
	})
	select {
	case result := <-shared:
		return result.Val.(T), result.Err
	case <-ctx.Done():
		var none T
		return none, fmt.Errorf("%w: %w", ErrUnavailable, ctx.Err())
	}
}
