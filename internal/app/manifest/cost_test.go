// The race detector changes what is allocated.
//go:build !race

package manifest

import (
	"testing"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/test/cost"
)

func TestRenderingCostsInProportionToTheRequest(t *testing.T) {
	var shapes []string
	for _, field := range []string{
		`"volumes": [«{"path":"/§","claim":"c§"},»{"path":"/a","claim":"c"}]`, `"volumes": [«{"path":"/§","empty_dir":1},»{"path":"/a","claim":"c"}]`,
		`"envs": {«"A§":0,"a§":1,»"B":0}`, `"args": ["«$(»"], "envs": {«"A§":0,»"B":0}`, `"labels": {«"a§":0,»"b":0}`, `"annotations": {"a": "«<»"}`,
	} {
		shapes = append(shapes, `{"image": "shop:1", "version": "v1", "app_type": "web", `+field+`}`)
	}
	cost.Budget{MaxSize: 120 << 10, Base: 1 << 20, PerByte: 800}.Check(t, shapes, func(body []byte) {
		w, err := spec.AllowAll.ReadRender("shop", body)
		if err != nil {
			t.Error(err)
		}
		pod, deployment := Options{}.Render(w)
		spec.Encode([]any{pod, deployment})
	})
}
