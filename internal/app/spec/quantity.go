package spec

import (
	"cmp"
	"errors"
	"math/big"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

const (
	maxBytes      = 1 << 60
	maxMillicores = 1_000_000 * 1000
)

var (
	memorySyntax = regexp.MustCompile(`^(` + decimalPattern + `)\s*(?:([kmgtp])i?)?b?$`)
	cpuSyntax    = regexp.MustCompile(`^(` + decimalPattern + `)\s*(m?)$`)

	errMemory = errors.New("must be a limit or request/limit, such as 512M or 256M/1G; the units are B, K, M, G, T and P")
	errCPU    = errors.New("must be a limit or request/limit, in cores or thousandths of one, such as 0.5 or 250m/1")
	errRange  = errors.New("is negative or too large")
)

func readResources(o *object, appType string) corev1.ResourceRequirements {
	var r corev1.ResourceRequirements
	readResource(&r, corev1.ResourceMemory, o.get("memory"), appType, parseMemory)
	readResource(&r, corev1.ResourceCPU, o.get("cpu"), appType, parseCPU)
	return r
}

// readResource adds a "limit" or a "request/limit" to r.
func readResource(r *corev1.ResourceRequirements, name corev1.ResourceName, field value, appType string,
	parse func(string) (resource.Quantity, error),
) {
	v := field.forAppType(appType)
	if v.absent() {
		// Kubernetes' own shape, {"limits": ...}, would be read as a map by app type that
		// lacks this type, and so would silently set no limit.
		if field.isObject() {
			if o := field.object(); !o.member("limit").absent() || !o.member("limits").absent() {
				field.fail(`takes a map by app type; write a request and a limit as one string, "request/limit"`)
			}
		}
		return
	}
	requestText, limitText, paired := strings.Cut(v.scalarText(), "/")
	if !paired {
		limitText = requestText
	}
	request, requestErr := parse(requestText)
	limit, limitErr := parse(limitText)
	switch err := cmp.Or(requestErr, limitErr); {
	case err != nil:
		v.fail("%v", err)
	case request.Cmp(limit) > 0:
		v.fail("has a request above its limit; the order is request/limit")
	default:
		r.Limits = withQuantity(r.Limits, name, limit)
		if paired {
			r.Requests = withQuantity(r.Requests, name, request)
		}
	}
}

func withQuantity(list corev1.ResourceList, name corev1.ResourceName, q resource.Quantity) corev1.ResourceList {
	if list == nil {
		list = corev1.ResourceList{}
	}
	list[name] = q
	return list
}

// parseMemory reads an amount whose unit is binary however it is spelled, and
// rounds it up to a whole byte.
func parseMemory(s string) (resource.Quantity, error) {
	number, unit, ok := splitQuantity(memorySyntax, s)
	if !ok || unit == "" && !number.IsInt() {
		return resource.Quantity{}, errMemory
	}
	scale := int64(1)
	if unit != "" {
		scale <<= 10 * (strings.Index("kmgtp", unit) + 1)
	}
	n, err := scaleUp(number, scale, maxBytes)
	return *resource.NewQuantity(n, resource.BinarySI), err
}

// parseCPU reads cores, or thousandths with m or M, and rounds up to a
// thousandth as the API server does.
func parseCPU(s string) (resource.Quantity, error) {
	number, unit, ok := splitQuantity(cpuSyntax, s)
	if !ok {
		return resource.Quantity{}, errCPU
	}
	scale := int64(1000)
	if unit == "m" {
		scale = 1
	}
	n, err := scaleUp(number, scale, maxMillicores)
	return *resource.NewMilliQuantity(n, resource.DecimalSI), err
}

func splitQuantity(syntax *regexp.Regexp, s string) (number *big.Rat, unit string, ok bool) {
	if s = strings.TrimSpace(s); len(s) > 2*maxDecimal {
		return nil, "", false
	}
	match := syntax.FindStringSubmatch(strings.ToLower(s))
	if match == nil {
		return nil, "", false
	}
	number, ok = parseDecimal(match[1])
	return number, match[2], ok
}

// scaleUp returns number times scale, rounded up, if that lies from 0 to limit.
func scaleUp(number *big.Rat, scale, limit int64) (int64, error) {
	scaled := new(big.Rat).Mul(number, big.NewRat(scale, 1))
	if scaled.Sign() < 0 || scaled.Cmp(big.NewRat(limit, 1)) > 0 {
		return 0, errRange
	}
	n := new(big.Int).Quo(scaled.Num(), scaled.Denom()).Int64()
	if !scaled.IsInt() {
		n++
	}
	return n, nil
}
