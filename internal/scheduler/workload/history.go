package workload

import (
	"context"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/app/history"
	"github.com/podsvc/podsvc/internal/judge"
)

// App writes what belongs to a whole app: its release history, its config, and the env Secrets of its releases.
type App struct {
	writer Writer
	retry  retrier
}

// App returns the writer of the job's app.
func (w Writer) App(limits judge.WaitLimits) App {
	return App{w, retrier{writer: w, limits: limits}}
}

// History reads the history, which is empty if there is none. If it cannot be read, the failure is HistoryUnreadable.
func (a App) History(ctx context.Context) (*history.History, error) {
	return retried(ctx, a.retry, func(ctx context.Context) (*history.History, error) {
		h, _, err := a.writer.readHistory(ctx)
		return h, err
	})
}

// UpdateHistory lets change edit the history, and stores it if that has changed it. It never overwrites one that it cannot read.
func (a App) UpdateHistory(ctx context.Context, change func(*history.History)) (*history.History, error) {
	return retried(ctx, a.retry, func(ctx context.Context) (*history.History, error) {
		h, live, err := a.writer.readHistory(ctx)
		if err != nil {
			return nil, err
		}
		change(h)
		if live == nil {
			return h, a.writer.createHistory(ctx, h)
		}
		before := maps.Clone(live.Data)
		h.Encode(live)
		if equality.Semantic.DeepEqual(before, live.Data) {
			return h, nil
		}
		_, err = a.writer.secrets().Update(ctx, live, metav1.UpdateOptions{})
		return h, secretFailed("update", live.Name, retryIfNotFound(err))
	})
}

func (w Writer) createHistory(ctx context.Context, h *history.History) error {
	if len(h.Entries)+len(h.Leftovers) == 0 && h.Failed == "" {
		return nil
	}
	secret := w.appSecret()
	h.Encode(secret)
	w.cluster.Histories.Note(w.namespace)
	_, err := w.secrets().Create(ctx, secret, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		err = raced(err)
	}
	return secretFailed("create", secret.Name, err)
}

// readHistory also returns the history's Secret, which is nil if there is none.
func (w Writer) readHistory(ctx context.Context) (*history.History, *corev1.Secret, error) {
	secret, err := w.secrets().Get(ctx, history.SecretName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return &history.History{}, nil, nil
	}
	if err != nil {
		return nil, nil, secretFailed("get", history.SecretName, err)
	}
	w.cluster.Histories.Note(w.namespace)
	h, err := history.Decode(secret)
	if err != nil {
		err = &judge.Failure{
			Reason: judge.HistoryUnreadable, Message: err.Error(),
			Hint: "If podsvc was downgraded, upgrade it again. Otherwise repair that Secret, or delete it to start a new history.",
		}
	}
	return h, secret, err
}
