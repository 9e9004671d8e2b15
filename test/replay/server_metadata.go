package replay

import (
	"encoding/json"
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/kube"
)

// wantsMetadata reports whether a call asks for nothing but the objects' metadata.
func (c call) wantsMetadata() bool {
	return strings.Contains(c.Header.Get("Accept"), "as=PartialObjectMetadata")
}

func (o *object) metadata() metav1.PartialObjectMetadata {
	return metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "meta.k8s.io/v1", Kind: "PartialObjectMetadata"}, ObjectMeta: o.ObjectMeta}
}

func metadataList(objects []*object, revision uint64) (*http.Response, error) {
	list := metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "meta.k8s.io/v1", Kind: "PartialObjectMetadataList"}}
	list.ResourceVersion = kube.ResourceVersion(revision)
	for _, o := range objects {
		list.Items = append(list.Items, o.metadata())
	}
	body, err := json.Marshal(list)
	if err != nil {
		return nil, err
	}
	return answer(http.StatusOK, body)
}

func metadataEvent(kind string, o *object) []byte {
	event, _ := json.Marshal(map[string]any{"type": kind, "object": o.metadata()}) // Metadata always encodes.
	return event
}
