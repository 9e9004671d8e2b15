package kube

import (
	"sync"
	"time"
)

// minOutage is how long all requests must fail to count as an outage. It spans
// several Lease renewals, so that a stray error does not restart every grace.
const minOutage = 3 * time.Second

// longOutage outlasts a restart of the API server.
const longOutage = 20 * time.Second

// Link notices outages of the API server from the requests that podsvc makes
// anyway. The zero value is ready to use.
type Link struct {
	mu           sync.Mutex
	firstAnswer  time.Time
	lastAnswer   time.Time
	failingSince time.Time
	recovered    time.Time
}

// Recovered returns when the last outage ended, or the zero time.
func (l *Link) Recovered() time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.recovered
}

// OutageEnded is Recovered for work that was taken on at a time. If that was well before the link's first
// answer, an outage may have ended just before that answer with no one there to notice.
func (l *Link) OutageEnded(takenOn time.Time) time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.recovered.IsZero() && l.firstAnswer.Sub(takenOn) >= minOutage {
		return l.firstAnswer
	}
	return l.recovered
}

// Answering reports whether the API server has answered any request in the last few seconds.
func (l *Link) Answering() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return time.Since(l.lastAnswer) < minOutage
}

// CutOff reports whether all requests have failed for so long that the caches say nothing of the present.
func (l *Link) CutOff() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return !l.failingSince.IsZero() && time.Since(l.failingSince) >= longOutage
}

func (l *Link) failed(sent time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.failingSince.IsZero() {
		l.failingSince = sent
		if l.lastAnswer.After(sent) {
			l.failingSince = l.lastAnswer
		}
	}
}

func (l *Link) answered(now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.failingSince.IsZero() && now.Sub(l.failingSince) >= minOutage {
		l.recovered = now
	}
	if l.firstAnswer.IsZero() {
		l.firstAnswer = now
	}
	l.failingSince, l.lastAnswer = time.Time{}, now
}
