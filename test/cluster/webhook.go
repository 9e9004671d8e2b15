package cluster

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// webhookLag is how long the API server may take to see a new webhook.
const webhookLag = 2 * time.Second

// Admit runs an admission webhook on loopback until ctx ends. It gives one answer to all such
// writes in the namespace. An existing cluster could not reach it.
func (c *Cluster) Admit(ctx context.Context, namespace string, operation registrationv1.OperationType, resource string, answer admissionv1.AdmissionResponse) error {
	return c.Review(ctx, namespace, operation, resource, func([]byte) admissionv1.AdmissionResponse { return answer })
}

// Review is Admit for an answer that depends on the object, which it is given as JSON.
func (c *Cluster) Review(ctx context.Context, namespace string, operation registrationv1.OperationType, resource string, answer func(object []byte) admissionv1.AdmissionResponse) error {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		response := answer(review.Request.Object.Raw)
		response.UID, review.Response, review.Request = review.Request.UID, &response, nil
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(review) // The API server reports an answer that it did not get.
	}))
	context.AfterFunc(ctx, server.Close)

	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	_, err := c.Client.AdmissionregistrationV1().MutatingWebhookConfigurations().Create(ctx, &registrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{GenerateName: namespace + "-"},
		Webhooks: []registrationv1.MutatingWebhook{{
			Name: "policy.example.com", ClientConfig: registrationv1.WebhookClientConfig{URL: &server.URL, CABundle: authority},
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{operation},
				Rule:       registrationv1.Rule{APIGroups: []string{"", "apps"}, APIVersions: []string{"v1"}, Resources: []string{resource}},
			}},
			SideEffects: new(registrationv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
		}},
	}, metav1.CreateOptions{})
	time.Sleep(webhookLag)
	return err
}

// Denying refuses an object, with a status code.
func Denying(code int32) admissionv1.AdmissionResponse {
	return admissionv1.AdmissionResponse{Result: &metav1.Status{Code: code, Message: "images must be signed"}}
}

// Adding allows an object, and adds a value at a JSON pointer.
func Adding(path string, value any) admissionv1.AdmissionResponse {
	patch, _ := json.Marshal([]map[string]any{{"op": "add", "path": path, "value": value}}) // API types always encode.
	return admissionv1.AdmissionResponse{Allowed: true, Patch: patch, PatchType: new(admissionv1.PatchTypeJSONPatch)}
}
