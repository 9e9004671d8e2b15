package release

import (
	"time"

	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/await"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/scheduler/task"
)

// otherTypes is the release's other process types, as the step of one sees them. It implements deploy.Others.
type otherTypes struct{ of *deployer }

func (o otherTypes) rollouts() (others []*rollout) {
	for _, s := range o.of.release.rollouts {
		if s.process.AppType != o.of.process.AppType {
			others = append(others, s)
		}
	}
	return others
}

// Room says whether their rollouts make room. Each gives back the room for its surge when it ends.
func (o otherTypes) Room() (room snapshot.Room) {
	for _, s := range o.rollouts() {
		room.Coming = room.Coming || assess.MakesRoom(s.task.CachedObjects(s.process.AppType), task.Seconds(s.process.MinReady), time.Now())
		room.MadeAt = diagnose.Latest(room.MadeAt, s.shown.Step().FinishedAt)
	}
	return room
}

// QuietAt returns until when an exit in one of their rollouts holds this one too.
func (o otherTypes) QuietAt() (latest time.Time) {
	for _, s := range o.rollouts() {
		if at := s.quietAt.Load(); at != nil {
			latest = diagnose.Latest(latest, *at)
		}
	}
	return latest
}

// HearOfExits notes the exit of one of this type's new pods that had been ready.
func (o otherTypes) HearOfExits(look *await.Look) {
	if look.Exits != nil && look.Exits.NeedQuiet {
		o.of.quietAt.Store(new(time.Now().Add(assess.QuietAfterExit(task.Seconds(o.of.process.WatchSeconds)))))
	}
}
