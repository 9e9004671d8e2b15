// The race detector changes what is allocated.
//go:build !race

package spec

import (
	"fmt"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/test/cost"
)

const maxBody = 256 << 10

// costlyFields are the ways in which the fields of a request can be large.
func costlyFields() []string {
	return []string{
		`"args": ["«<»", "«<»"]`, `"args": [«0,»0]`, `"args": [«[],»0]`, `"args": [« »"a"]`, `"command": ["«\u2028»"]`,
		`"envs": {«"A§":0,»"PORT":1}, "routable": true`, `"envs": {«"A§":0,"a§":1,»"B":0}, "shared_env_keys": true`,
		`"envs": {«"=§":0,»"B":0}`, `"envs": {"PORT": "« »80"}, "routable": true`, `"envs": {"«k»": 0}`,
		`"labels": {«"a§":0,»"b":0}`, `"labels": {«"a§":null,»"b":0}`, `"tags": {«"a":0,»"b":0}`, `"annotations": {«"a§":0,»"b":0}`,
		`"volumes": [«{"path":"/§","claim":"c§"},»{"path":"/a","claim":"c"}]`, `"volumes": [«0,»0]`, `"volumes": [«{},»{}]`,
		`"volumes": [{"path": "/a", "claim": "c", "sub_path": "a«/»"}]`, `"tolerations": [«{"key":"a"},»{"key":"a"}]`,
		`"healthcheck": {"livenessProbe": {"httpGet": {"port": 1, "httpHeaders": [«{"name":"a"},»{"name":"a"}]}}}`,
		`"healthcheck": {"livenessProbe": {"tcpSocket": {«"port":1,»"port":1}}}`,
		`"memory": {«"a§":1,»"b":1}`, `"memory": {«"a§":1,»"web":"«1»"}`, `"grace": {«"a=§":1,»"b":1}`,
		`"release_summary": "«<»"`, `"build_type": "«A»"`, `"replicas": «1»`, `"service_account": "«a»"`,
		`«"unknown§":0,»"b":0`, `«"a=§":0,»"b":0`, `"«k»": [«0,»0]`, `"registry": «[»`,
		`"registry": [«` + strings.Repeat(`{"a":`, 1000) + "0" + strings.Repeat("}", 1000) + `,»0]`,
	}
}

func shapesOf(format string, fields []string) (shapes []string) {
	for _, field := range fields {
		shapes = append(shapes, fmt.Sprintf(format, field))
	}
	return shapes
}

func checkErrorSize(t *testing.T, err error) {
	if err != nil && len(err.Error()) > 32<<10 {
		t.Errorf("an error has %d bytes: %.200s", len(err.Error()), err)
	}
}

func TestADeployCostsInProportionToItsSize(t *testing.T) {
	shapes := shapesOf(`{%s, "image": "shop:1", "version": "v1", "app_type": "web"}`, costlyFields())
	cost.Budget{MaxSize: maxBody, Base: 1 << 20, PerByte: 300}.Check(t, shapes, func(body []byte) {
		_, err := AllowAll.ReadDeploy("shop", body)
		checkErrorSize(t, err)
	})
}

func TestTheOtherCallsCostInProportionToTheirSize(t *testing.T) {
	shapes := shapesOf(`{%s, "for": "ready"}`, []string{`"labels": {«"a§":0,»"b":0}`, `«"a=§":0,»"b":0`, `"grace": {«"a§":1,»"b":1}`, `"to": "«a»"`})
	cost.Budget{MaxSize: maxBody, Base: 1 << 20, PerByte: 300}.Check(t, shapes, func(body []byte) {
		for _, err := range []error{
			second(ReadWait("shop", body)), second(ReadScale("shop", body)), second(ReadRestart("shop", body)),
			second(ReadTerminate("shop", body)), second(ReadRollback("shop", body)),
		} {
			checkErrorSize(t, err)
		}
	})
}

func TestAReleasesCostDoesNotMultiplyByItsTypes(t *testing.T) {
	const replaced = `"cpu":1, "restricted":0, "set_pod_ip":0, "run_as_user":1, "deploy_timeout":1, "max_restarts":1, "min_ready_seconds":1, "deploy_batches":1`
	shapes := shapesOf(`{%s, "image": "shop:1", "version": "v1", "release_command": {"args": ["go"]}, `+replaced+
		`, "processes": {"a": {`+replaced+`}, `+processes(maxProcesses-1)+`}}`, costlyFields())
	shapes = append(shapes, `{"processes": {«"t§":{},»"a":{}}}`, `{"processes": {"«k»": {«"a§":0,»"b":0}}}`)
	// The base is for a small request whose processes come to all that a release may have.
	cost.Budget{MaxSize: maxBody, Base: 16 << 20, PerByte: 300}.Check(t, shapes, func(body []byte) {
		_, err := AllowAll.ReadRelease("shop", body)
		checkErrorSize(t, err)
	})
}

func TestChangesToABaseCostInProportionToTheirSize(t *testing.T) {
	shapes := shapesOf(`{%s, "base": "current", "release_command": {}, "processes": {`+processes(maxProcesses)+`}}`, costlyFields())
	shapes = append(shapes, `{"base": "v1", "processes": {«"t§":{"remove":true},»"a":{}}}`, `{"base": "v1", "envs": {«"A§":null,»"B":0}}`,
		`{"base": "v1", "registry": {"«k»": {«"a§":{},»"b":0}}}`, `{"base": "v1", "registry": {"«k»": [«{},»0]}}`)
	cost.Budget{MaxSize: maxBody, Base: 16 << 20, PerByte: 600}.Check(t, shapes, func(body []byte) {
		_, err := AllowAll.ReadRelease("shop", body)
		checkErrorSize(t, err)
	})
}

func TestAChangeOfConfigCostsInProportionToItsSize(t *testing.T) {
	shapes := []string{
		`{"set": {«"A§":0,»"B":0}}`, `{"set": {«"=§":null,»"B":0}}`, `{"set": {«"A§":0,»"B":0}, "unset": [«"A§",»"C"]}`, `{"unset": [«"A§",»"B"]}`,
		`{"unset": [«0,»0]}`, `{"set": {"A": "«<»"}}`, `{"unset": ["A"], "meta": {«"a§":0,»"b":0}}`, `{"unset": ["A"], "meta": {"«k»": "«v»"}}`,
	}
	cost.Budget{MaxSize: maxBody, Base: 1 << 20, PerByte: 300}.Check(t, shapes, func(body []byte) {
		checkErrorSize(t, second(ReadConfigChange("shop", body)))
	})
}
