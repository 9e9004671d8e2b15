package cluster

import (
	"context"
	"os"

	"github.com/podsvc/podsvc/test/cluster/internal/tools"
)

// Tool returns the path of a program: the one on PATH, or else a pinned version
// in the user's cache folder, fetched on first use with a line on standard error.
// It can fetch kubectl, helm, jq, the linters, python3.8, etcd, kwok and Kubernetes' daemons,
// and, where there is apt, Debian's prometheus and promtool, which have no pin.
func Tool(ctx context.Context, name string) (path string, err error) {
	finder, err := tools.New(os.Stderr)
	if err != nil {
		return "", err
	}
	return finder.Find(ctx, name)
}
