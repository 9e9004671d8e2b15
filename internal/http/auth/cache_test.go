package auth

import (
	"context"
	"testing"
	"testing/synctest"
)

func TestSharedReviewOutlivesItsFirstCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// There is one verdict, so a second review would time out.
		known, verdict, results := newReviewCache[bool](), make(chan bool), make(chan error)
		ask := func(ctx context.Context) {
			_, err := known.get(ctx, []byte("question"), func(ctx context.Context) (bool, error) {
				select {
				case answer := <-verdict:
					return answer, nil
				case <-ctx.Done():
					return false, ctx.Err()
				}
			})
			results <- err
		}
		first, hangUp := context.WithCancel(t.Context())
		go ask(first)
		synctest.Wait()
		go ask(t.Context())
		synctest.Wait()

		hangUp()
		wantError(t, "the caller who left", <-results, ErrUnavailable)
		verdict <- true
		wantError(t, "the caller who stayed", <-results, nil)
	})
}

func TestSilentReviewTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, err := newReviewCache[bool]().get(t.Context(), nil, func(ctx context.Context) (bool, error) {
			<-ctx.Done()
			return false, ctx.Err()
		})
		wantError(t, "review", err, context.DeadlineExceeded)
	})
}
