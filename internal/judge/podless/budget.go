package podless

import (
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/phrase"
)

func budgets() Kind {
	return Kind{"PodDisruptionBudget", "pdb", policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets"), func(object runtime.Object) Object {
		whole := object.(*policyv1.PodDisruptionBudget)
		kept := &settled{identity: identityOf(whole)}
		// While some pod is unwell, allowing no eviction is what a budget is for.
		if s := whole.Status; s.ObservedGeneration >= whole.Generation && s.ExpectedPods > 0 && s.DesiredHealthy >= s.ExpectedPods {
			kept.finding.Warnings = []judge.Warning{warning(judge.NoEviction,
				"it allows no eviction of its %s even while all is well, so their nodes cannot be drained", phrase.Pods(s.ExpectedPods))}
		}
		return kept
	}}
}
