package httpapi

import (
	"net/http"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/http/wire"
)

func (s *server) listPods(w http.ResponseWriter, r *http.Request) error {
	params := paramsOf(r)
	selector, raw := podSelector(params), params.flag("raw")
	if err := params.err(); err != nil {
		return err
	}
	if raw {
		pods, err := s.Cluster.LivePods(r.Context(), namespaceOf(r), selector)
		if err != nil {
			return err
		}
		return writeJSON(w, http.StatusOK, wire.KubernetesPodList{Items: append([]wire.KubernetesPod{}, pods...)})
	}
	pods := s.Cluster.Pods(r.Context(), namespaceOf(r), selector)
	return writeJSON(w, http.StatusOK, wire.PodList{Items: convertAll(pods, wirePod)})
}

// podSelector returns the selector that holds all of the request's filters.
func podSelector(params *params) labels.Selector {
	selector, err := labels.Parse(params.text("selector"))
	if err != nil {
		params.reject("selector", "must be a label selector, such as type=web: %v", err)
		selector = labels.Everything()
	}
	for _, filter := range []struct{ param, label string }{
		{"app_type", manifest.LabelType},
		{"version", manifest.LabelVersion},
	} {
		if value := params.labelValue(filter.param); value != "" {
			requirement, _ := labels.NewRequirement(filter.label, selection.Equals, []string{value}) // The value is valid.
			selector = selector.Add(*requirement)
		}
	}
	return selector
}

func (s *server) getPod(w http.ResponseWriter, r *http.Request) error {
	params := paramsOf(r)
	name, raw := params.podName(), params.flag("raw")
	if err := params.err(); err != nil {
		return err
	}
	if raw {
		pod, err := s.Cluster.LivePod(r.Context(), namespaceOf(r), name)
		if err != nil {
			return err
		}
		return writeJSON(w, http.StatusOK, pod)
	}
	pod, err := s.Cluster.Pod(r.Context(), namespaceOf(r), name)
	if err != nil {
		return err
	}
	answer := wirePod(pod)
	if err := s.redactEvidence(r, namespaceOf(r), answer.Problem); err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, answer)
}

func (s *server) listPodEvents(w http.ResponseWriter, r *http.Request) error {
	params := paramsOf(r)
	name := params.podName()
	if err := params.err(); err != nil {
		return err
	}
	events, err := s.Cluster.Events(r.Context(), namespaceOf(r), name)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, wire.EventList{Items: convertAll(events, wireEvent)})
}
