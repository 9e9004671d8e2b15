package rig

import (
	"strings"

	authn "k8s.io/api/authentication/v1"
	authz "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Token returns one of a new service account with rights such as "list pods". The audience "" is the API server's own.
func (a *App) Token(namespace, audience string, rights ...string) string {
	t, groups := a.T, map[string]string{"deployments": "apps", "replicasets": "apps", "statefulsets": "apps", "daemonsets": "apps", "jobs": "batch", "cronjobs": "batch"}
	meta, create := metav1.ObjectMeta{Name: Name("caller")}, metav1.CreateOptions{}
	role, last := &rbacv1.Role{ObjectMeta: meta}, authz.ResourceAttributes{Namespace: namespace}
	for _, right := range rights {
		verb, resource, _ := strings.Cut(right, " ")
		last.Resource, last.Subresource, _ = strings.Cut(resource, "/")
		last.Verb, last.Group = verb, groups[last.Resource]
		role.Rules = append(role.Rules, rbacv1.PolicyRule{Verbs: []string{verb}, APIGroups: []string{last.Group}, Resources: []string{resource}})
	}
	accounts := a.Kube.CoreV1().ServiceAccounts(namespace)
	Must(accounts.Create(t.Context(), &corev1.ServiceAccount{ObjectMeta: meta}, create))(t)
	Must(a.Kube.RbacV1().Roles(namespace).Create(t.Context(), role, create))(t)
	Must(a.Kube.RbacV1().RoleBindings(namespace).Create(t.Context(), &rbacv1.RoleBinding{
		ObjectMeta: meta, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: meta.Name},
		Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Name: meta.Name}},
	}, create))(t)
	// podsvc would remember a denial from before the binding took effect.
	Eventually(t, "the account has its rights", func() bool {
		return Must(a.Kube.AuthorizationV1().SubjectAccessReviews().Create(t.Context(), &authz.SubjectAccessReview{
			Spec: authz.SubjectAccessReviewSpec{User: "system:serviceaccount:" + namespace + ":" + meta.Name, ResourceAttributes: &last},
		}, create))(t).Status.Allowed
	})
	request := &authn.TokenRequest{Spec: authn.TokenRequestSpec{Audiences: strings.Fields(audience)}}
	return Must(accounts.CreateToken(t.Context(), meta.Name, request, create))(t).Status.Token
}
