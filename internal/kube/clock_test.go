package kube

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheClockIsTheAPIServersHoweverFarOffThisMachinesIs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var clock Clock
		answer := func(status int, at, sent time.Time) {
			clock.read(&http.Response{StatusCode: status, Header: http.Header{"Date": {at.Format(http.TimeFormat)}}}, sent)
		}
		if now := clock.Now(); !now.IsZero() {
			t.Errorf("before any answer it is %v", now)
		}

		// The process is paused for an hour before it reads the answer.
		noon, sent := time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC), time.Now()
		time.Sleep(time.Hour)
		answer(http.StatusOK, noon, sent)
		answer(http.StatusBadGateway, noon.AddDate(-1, 0, 0), time.Now())
		time.Sleep(time.Minute)
		if now, want := clock.Now(), noon.Add(time.Hour+time.Minute); !now.Equal(want) {
			t.Errorf("it is %v, want %v", now, want)
		}
	})
}
