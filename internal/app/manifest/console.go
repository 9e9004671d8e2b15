package manifest

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/podsvc/podsvc/internal/judge"
)

// awaitWindow is a script that waits until the terminal has a size, which the first attach gives it.
//
// A node shows an attach only what is printed from then on, and its log lacks a line that is unfinished, such as a prompt.
// So the command must not begin sooner. The last pause is for a node that sets the size just before it joins the output.
// In an image with no stty, the command begins at once.
const awaitWindow = `while command -v stty >/dev/null; do case $(stty size 2>/dev/null) in [1-9]*) sleep 0.1; break;; esac; sleep 0.1; done 2>/dev/null; `

// MakeConsole gives a run's pod a terminal, and has its command wait for the first attach. Its container must have a command.
func MakeConsole(pod *corev1.Pod) {
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, judge.AnnotationConsole, "")
	// Otherwise the command is process 1, which Ctrl-C does not stop unless it has a handler.
	pod.Spec.ShareProcessNamespace = new(true)
	c := &pod.Spec.Containers[0]
	// Without StdinOnce, the input stays open from one attach to the next.
	c.TTY, c.Stdin = true, true
	copies, restore := copyUnusualVariables(c.Env)
	c.Env = append(c.Env, copies...)
	c.Command = slices.Concat([]string{"/bin/sh", "-c", escape(awaitWindow+"exec "+restore+`"$@"`, nil), "sh"}, c.Command)
}

// copyUnusualVariables saves the variables with a dot or a hyphen in their names, which Debian's sh does not pass on.
// It returns their copies under plain names, and the start of a command line that gives them their own names back.
func copyUnusualVariables(variables []corev1.EnvVar) (copies []corev1.EnvVar, restore string) {
	var unset, set string
	for _, variable := range variables {
		if strings.ContainsAny(variable.Name, ".-") && len(validation.IsEnvVarName(variable.Name)) == 0 {
			plain := fmt.Sprint("PODSVC_COPY_", len(copies))
			copies = append(copies, corev1.EnvVar{Name: plain, Value: "$(" + variable.Name + ")"})
			unset += "-u " + plain + " "
			set += `"` + variable.Name + "=$" + plain + `" `
		}
	}
	if len(copies) == 0 {
		return nil, ""
	}
	return copies, "env " + unset + "-- " + set
}
