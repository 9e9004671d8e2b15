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
	// reviewTTL is how long a revoked token or right can go on working.
	reviewTTL        = 10 * time.Second
	maxCachedReviews = 8192
	reviewTimeout    = 5 * time.Second
)

// reviewCache caches the results of TokenReviews or SubjectAccessReviews. Its keys are
// hashes, since a question may be a token.
type reviewCache[T any] struct {
	results *cache.LRUExpireCache
	pending singleflight.Group
}

func newReviewCache[T any]() *reviewCache[T] {
	return &reviewCache[T]{results: cache.NewLRUExpireCache(maxCachedReviews)}
}

// get returns the answer to a question, from memory or from review. Those who ask
// at once share one review. An error is not remembered.
func (c *reviewCache[T]) get(ctx context.Context, question []byte, review func(context.Context) (T, error)) (T, error) {
	key := sha256.Sum256(question)
	if answer, ok := c.results.Get(key); ok {
		return answer.(T), nil
	}
	shared := c.pending.DoChan(string(key[:]), func() (any, error) {
		// The review is shared, so it must go on even if the first caller disconnects.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), reviewTimeout)
		defer cancel()
		asked := time.Now()
		answer, err := review(ctx)
		if err == nil {
			c.results.Add(key, answer, reviewTTL-time.Since(asked))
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
