package observe

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// LiveAutoscaler reads the name of a HorizontalPodAutoscaler that targets a Deployment, or "". KEDA keeps one for each of its targets.
func (c *Cache) LiveAutoscaler(ctx context.Context, namespace, deployment string) (string, error) {
	list, err := c.client.AutoscalingV2().HorizontalPodAutoscalers(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return "", err
	}
	for i := range list.Items {
		if target := list.Items[i].Spec.ScaleTargetRef; target.Kind == "Deployment" && target.Name == deployment {
			return list.Items[i].Name, nil
		}
	}
	return "", nil
}
