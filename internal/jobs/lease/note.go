package lease

import (
	"context"
	"encoding/json"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcoordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/kube"
)

// annotationNote holds the JSON of a jobs.LeaderNote.
const annotationNote = "podsvc.io/leader"

// Notes is the part of a *jobs.Service that speaks through the Lease.
type Notes interface {
	OwnNote() jobs.LeaderNote
	HearLeader(*jobs.LeaderNote)
}

// notingLeases is the client of the election. It puts the candidate's note on the Lease with
// each write, and passes on the note of each Lease that it sees, at no cost in API calls.
type notingLeases struct {
	typedcoordinationv1.LeaseInterface
	candidate Candidate
}

// Leases implements typedcoordinationv1.LeasesGetter, for the candidate's own namespace.
func (l notingLeases) Leases(string) typedcoordinationv1.LeaseInterface { return l }

func (l notingLeases) Get(ctx context.Context, name string, options metav1.GetOptions) (*coordinationv1.Lease, error) {
	lease, err := l.LeaseInterface.Get(ctx, name, options)
	if apierrors.IsNotFound(err) {
		l.candidate.Notes.HearLeader(nil)
	}
	return l.hear(lease, err)
}

func (l notingLeases) Create(ctx context.Context, lease *coordinationv1.Lease, options metav1.CreateOptions) (*coordinationv1.Lease, error) {
	lease, err := l.LeaseInterface.Create(ctx, l.withNote(lease), options)
	if kube.IsNamespaceGone(err) {
		l.candidate.OnNamespaceGone()
	}
	return l.hear(lease, err)
}

func (l notingLeases) Update(ctx context.Context, lease *coordinationv1.Lease, options metav1.UpdateOptions) (*coordinationv1.Lease, error) {
	return l.hear(l.LeaseInterface.Update(ctx, l.withNote(lease), options))
}

func (l notingLeases) withNote(lease *coordinationv1.Lease) *coordinationv1.Lease {
	lease = lease.DeepCopy()
	note, _ := json.Marshal(l.candidate.Notes.OwnNote()) // Numbers always encode.
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, annotationNote, string(note))
	metav1.SetMetaDataLabel(&lease.ObjectMeta, kube.LabelNoBackup, "true")
	return lease
}

func (l notingLeases) hear(lease *coordinationv1.Lease, err error) (*coordinationv1.Lease, error) {
	if err == nil {
		l.candidate.Notes.HearLeader(noteOf(lease))
	}
	return lease, err
}

// noteOf returns the note of a Lease's holder, or nil if it has none.
func noteOf(lease *coordinationv1.Lease) *jobs.LeaderNote {
	if holder := lease.Spec.HolderIdentity; holder == nil || *holder == "" {
		return nil
	}
	var note jobs.LeaderNote
	if json.Unmarshal([]byte(lease.Annotations[annotationNote]), &note) != nil {
		return nil
	}
	return &note
}
