package httpapi

import "net/http"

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
