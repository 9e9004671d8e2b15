package kube

import (
	"testing"
	"time"
)

func TestOutageIsAnUnbrokenRunOfFailures(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	var link Link
	want := func(when string, recovered time.Time) {
		t.Helper()
		if got := link.Recovered(); !got.Equal(recovered) {
			t.Errorf("%s: recovered at %v, want %v", when, got, recovered)
		}
	}

	link.answered(at(1))
	link.answered(at(100))
	want("after a silence", time.Time{})

	link.failed(at(101))
	link.answered(at(102))
	link.failed(at(103))
	link.answered(at(105))
	want("after stray errors", time.Time{})

	link.failed(at(50))
	link.answered(at(106))
	want("after one request hung while others were answered", time.Time{})

	link.failed(at(107))
	link.failed(at(109))
	link.answered(at(110))
	link.answered(at(120))
	want("after an outage", at(110))
}

func TestWorkFromBeforeTheLinkMayHaveMetAnOutage(t *testing.T) {
	var link Link
	link.answered(time.Unix(100, 0))
	link.answered(time.Unix(110, 0))
	if ended := link.OutageEnded(time.Unix(50, 0)); !ended.Equal(time.Unix(100, 0)) {
		t.Errorf("for earlier work, an outage ended at %v", ended)
	}
	if ended := link.OutageEnded(time.Unix(105, 0)); !ended.IsZero() {
		t.Errorf("for later work, an outage ended at %v", ended)
	}
}

func TestOnlyALongOutageCutsOff(t *testing.T) {
	var link Link
	if link.failed(time.Now().Add(-longOutage / 2)); link.CutOff() {
		t.Error("a short outage cuts off")
	}
	link = Link{}
	if link.failed(time.Now().Add(-longOutage)); !link.CutOff() {
		t.Error("a long outage does not cut off")
	}
	if link.answered(time.Now()); link.CutOff() {
		t.Error("an answer does not end it")
	}
}
