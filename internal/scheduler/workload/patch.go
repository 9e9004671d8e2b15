package workload

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/types"
)

// mergePatch is a JSON merge patch, or a part of one.
type mergePatch map[string]any

// encodeFor returns the patch's JSON, on the condition that the object still has this UID.
func (p mergePatch) encodeFor(uid types.UID) []byte {
	metadata, set := p["metadata"].(mergePatch)
	if !set {
		metadata = mergePatch{}
	}
	metadata["uid"], p["metadata"] = uid, metadata
	encoded, _ := json.Marshal(p) // It holds only strings and numbers.
	return encoded
}
