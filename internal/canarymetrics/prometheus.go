package canarymetrics

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"time"

	"github.com/prometheus/client_golang/api"
	promapi "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
)

// queryTimeout is below the time between two readings of a canary.
const queryTimeout = 4 * time.Second

var (
	errNotNumbers = errors.New("the query gives a range or a histogram, and not a number for each series")
	// httpStatus finds the status in the API client's error, which has no field for it.
	httpStatus = regexp.MustCompile(`^(?:client error:|server error:|bad response code) (\d{3})$`)
)

type prometheus struct{ api promapi.API }

// newPrometheus makes no call. With nil for roots, it trusts the system's CAs.
func newPrometheus(address string, roots *x509.CertPool) (prometheus, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	client, err := api.NewClient(api.Config{Address: address, Client: &http.Client{
		Transport: transport,
		// Most redirects lead to a login page, or drop the query. Their status says more than what follows.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}})
	return prometheus{promapi.NewAPI(client)}, err
}

// ask returns the value of each series, at the present time by Prometheus's own clock.
func (p prometheus) ask(ctx context.Context, query string) ([]float64, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	answer, _, _, err := p.api.Query(ctx, query, time.Time{})
	if failed, hasURL := errors.AsType[*url.Error](err); hasURL {
		return nil, failed.Err // The URL may hold credentials.
	}
	if err != nil {
		return nil, err
	}
	switch answer := answer.(type) {
	case *model.Scalar:
		return []float64{float64(answer.Value)}, nil
	case model.Vector:
		var values []float64
		for _, series := range answer {
			if series == nil || series.Histogram != nil {
				return nil, errNotNumbers
			}
			values = append(values, float64(series.Value))
		}
		return values, nil
	case model.Matrix:
		return nil, errNotNumbers
	default:
		return nil, &promapi.Error{Type: promapi.ErrBadResponse, Msg: "the answer has no result"}
	}
}

// forTenants words an error of ask. It quotes nothing, since Prometheus's errors can hold the query and other apps' labels.
func forTenants(err error) string {
	refusal, answered := errors.AsType[*promapi.Error](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case errors.Is(err, errNotNumbers):
		return errNotNumbers.Error()
	case errors.Is(err, context.DeadlineExceeded):
		return "Prometheus did not answer in time"
	case untrusted:
		return "podsvc does not trust Prometheus's certificate"
	case !answered:
		return "Prometheus cannot be reached"
	case httpStatus.MatchString(refusal.Msg):
		return httpStatus.ReplaceAllString(refusal.Msg, "Prometheus answered with HTTP status $1")
	case refusal.Type == promapi.ErrBadResponse:
		return "Prometheus's answer is not a number or a list of series"
	default:
		return "Prometheus refused the query"
	}
}
