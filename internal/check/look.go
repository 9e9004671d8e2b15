package check

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/await"
	"github.com/podsvc/podsvc/internal/judge/podless"
)

const parallelLooks = 8

// Look says how the objects that a target picks stand now.
func (c *Cluster) Look(ctx context.Context, target Target) (Report, error) {
	s, err := selectIn(ctx, c.connection.Read(target.AllNamespaces), target)
	if err != nil {
		return Report{}, err
	}
	items, err := s.look(ctx, s.pick(ctx), time.Time{})
	if err == nil && len(items) == 0 {
		err = s.checkNamespace(ctx)
	}
	return Report{Items: s.sorted(items), Unseen: s.unseen.sorted()}, err
}

// Names returns those of a target's objects, without judging them.
func (c *Cluster) Names(ctx context.Context, target Target) (names []string, err error) {
	s, err := selectIn(ctx, c.connection.Read(target.AllNamespaces), target)
	if err != nil {
		return nil, err
	}
	for _, picked := range s.pick(ctx) {
		names = append(names, picked.name)
	}
	return names, nil
}

// look judges subjects at one look. A schedule's runs from before since only warn.
func (s *selection) look(ctx context.Context, subjects []subject, since time.Time) (map[key]Item, error) {
	items, findings := make([]Item, len(subjects)), s.findings()
	var looks errgroup.Group
	looks.SetLimit(parallelLooks)
	for i, each := range subjects {
		if _, isWorkload := each.workload(); isWorkload {
			looks.Go(func() error {
				items[i] = s.lookAtWorkload(ctx, each, since)
				return context.Cause(ctx)
			})
			continue
		}
		finding, err := findings.of(ctx, each)
		if err != nil {
			_ = looks.Wait()
			return nil, err
		}
		items[i] = each.itemOf(finding, !time.Now().Before(finding.DecidedAt(podless.Wait{})))
	}
	err := looks.Wait()
	listed := map[key]Item{}
	for i, each := range subjects {
		if each.isListed(items[i]) {
			listed[each.key] = items[i]
		}
	}
	return listed, err
}

func (s *selection) lookAtWorkload(ctx context.Context, of subject, since time.Time) Item {
	workload, _ := of.workload()
	goal := assess.HealthyNow(workload, assess.JobWait{})
	if workload.Scheduled {
		goal = assess.HealthySince(workload, since)
	}
	return of.item(await.Once(ctx, goal, s.Snapshot(of.object), evidence{s}))
}

// itemOf returns the item of an object with no pods of its own. isDecided means that its finding has had its time.
func (s subject) itemOf(finding podless.Finding, isDecided bool) Item {
	item := s.item(await.Verdict{Health: assess.Healthy, Warnings: finding.Warnings})
	switch {
	case finding.Cause != nil && isDecided:
		item.Health, item.Problem = assess.Down, judge.FailureOf(finding.Cause)
	case finding.Cause != nil:
		item.Health, item.WaitingFor = assess.Rolling, finding.Cause.Message
	case finding.Unsure && !isDecided:
		item.Health, item.WaitingFor = assess.Rolling, "it has yet to say how it stands"
	}
	return item
}

// isListed reports whether an item belongs in a report.
func (s subject) isListed(item Item) bool {
	return s.kind.IsWorkload || !s.implied || item.Health != assess.Healthy || len(item.Warnings) > 0
}

// checkNamespace returns an error if the namespace in which nothing was found does not exist.
func (s *selection) checkNamespace(ctx context.Context) error {
	namespace := s.wants[0].namespace
	if namespace == metav1.NamespaceAll {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	if _, err := s.Client.CoreV1().Namespaces().Get(ctx, namespace, metav1.GetOptions{}); apierrors.IsNotFound(err) {
		return fmt.Errorf("namespace %s does not exist", namespace)
	}
	return nil
}
