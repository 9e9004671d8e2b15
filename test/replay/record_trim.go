package replay

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func dropManagedFields(object *unstructured.Unstructured) { object.SetManagedFields(nil) }

// dropUnread leaves out what no rule reads. Of managedFields it keeps the times, where a rule reads those.
func dropUnread(object *unstructured.Unstructured) {
	writes := object.GetManagedFields()
	for i := range writes {
		writes[i].APIVersion, writes[i].FieldsType, writes[i].FieldsV1, writes[i].Operation = "", "", nil, ""
	}
	switch object.GetKind() {
	case "Event":
		writes = nil
		dropKeys(object.Object, "source", "reportingComponent", "reportingInstance", "action")
		dropKeys(object.Object["involvedObject"], "apiVersion", "resourceVersion")
	case "Pod":
		writes = nil
		dropKeys(object.Object, "generateName", "tolerations", "affinity", "hostIP", "hostIPs", "podIPs", "qosClass", "observedGeneration",
			"enableServiceLinks", "preemptionPolicy", "priority", "serviceAccount", "serviceAccountName", "volumeMounts", "user")
	}
	object.SetManagedFields(writes)
	dropKeys(object.Object, "terminationMessagePath", "terminationMessagePolicy", "dnsPolicy", "schedulerName", "securityContext",
		"imagePullPolicy", "automountServiceAccountToken", "blockOwnerDeletion", "lastProbeTime")
}

// dropKeys removes the keys at any depth.
func dropKeys(value any, keys ...string) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range keys {
			delete(value, key)
		}
		for _, inner := range value {
			dropKeys(inner, keys...)
		}
	case []any:
		for _, inner := range value {
			dropKeys(inner, keys...)
		}
	}
}
