package canarymetrics

import (
	"crypto/x509"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/podsvc/podsvc/internal/yamlfile"
)

const (
	maxFileBytes = 256 << 10
	// maxNameLength keeps a job's error readable.
	maxNameLength = 100
)

// Load reads the operator's file, in YAML or JSON, and does not call Prometheus.
// Its error names each mistake with its line, and never quotes the URL.
func Load(path string) (*Metrics, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	root, err := yamlfile.Parse(path, data)
	if err != nil {
		return nil, err
	}
	if root == nil {
		return nil, fmt.Errorf("%s is empty; it needs a url and metrics", path)
	}
	file := &document{name: path}
	top := file.root(root).object("url", "ca", "ca_file", "metrics")
	address := readURL(top.required("url"))
	roots := readCA(top, filepath.Dir(path))
	m := &Metrics{metrics: readMetrics(top.required("metrics"))}
	if err := file.err(); err != nil {
		return nil, err
	}
	if m.prometheus, err = newPrometheus(address, roots); err != nil {
		return nil, err
	}
	return m, nil
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than %d KiB", path, maxFileBytes>>10)
	}
	return data, err
}

func readURL(v value) string {
	address := v.text()
	switch parsed, err := url.Parse(address); {
	case address == "":
	// With a / or a ? in its password, a URL may parse as one that has none.
	case strings.Contains(address, "@") && (err != nil || parsed.Host != "" && parsed.User == nil):
		v.fail("is not a valid URL; percent-encode a user and a password, as in %%2F for /")
	case err != nil, parsed.Scheme != "http" && parsed.Scheme != "https", parsed.Hostname() == "":
		v.fail("must be an address such as http://prometheus.monitoring:9090")
	case strings.HasSuffix(strings.TrimSuffix(strings.TrimRight(parsed.Path, "/"), "/query"), "/api/v1"):
		v.fail("must end before /api/v1, which podsvc adds")
	}
	return address
}

// readCA returns nil if the file names no CA. A relative path starts in the file's own folder.
func readCA(top object, folder string) *x509.CertPool {
	source, file := top.optional("ca"), top.optional("ca_file")
	certificates := []byte(source.text())
	switch path := file.text(); {
	case path != "" && len(certificates) > 0:
		file.fail("and ca are both given; keep one")
	case path != "":
		if !filepath.IsAbs(path) {
			path = filepath.Join(folder, path)
		}
		var err error
		if certificates, err = readFile(path); err != nil {
			file.fail("cannot be read: %v", err)
			return nil
		}
		source = file
	case len(certificates) == 0:
		return nil
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(certificates) {
		source.fail("holds no certificate in PEM")
	}
	return roots
}

func readMetrics(v value) (metrics []metric) {
	lines := map[string]int{}
	for _, item := range v.list() {
		fields := item.object("name", "query", "min", "max", "types")
		name := fields.required("name")
		m := metric{
			name: readName(name), query: readQuery(fields.required("query")),
			limits: readLimits(fields), types: readTypes(fields.optional("types")),
		}
		if first, taken := lines[m.name]; taken && m.name != "" {
			name.fail("%q is also that of the metric on line %d; give each its own", m.name, first)
		}
		lines[m.name] = name.line
		metrics = append(metrics, m)
	}
	return metrics
}

func readName(v value) string {
	name := v.text()
	if utf8.RuneCountInString(name) > maxNameLength || strings.ContainsFunc(name, unicode.IsControl) {
		v.fail("must be one line of at most %d printable characters", maxNameLength)
	}
	return name
}

func readQuery(v value) query {
	q, err := checkQuery(v.text())
	if err != nil {
		v.fail("%v", err)
	}
	return q
}

func readLimits(fields object) limits {
	lowest, highest := fields.optional("min"), fields.optional("max")
	l := limits{min: lowest.number(), max: highest.number()}
	switch {
	case fields.isMap() && lowest.absent() && highest.absent():
		fields.fail("needs a max, a min or both")
	case l.min != nil && l.max != nil && *l.min > *l.max:
		lowest.fail("is above max, so every canary would fail")
	}
	return l
}

func readTypes(v value) (types []string) {
	for _, item := range v.list() {
		name := item.text()
		if name != "" && len(validation.IsDNS1123Label(name)) > 0 {
			item.fail("must be a process type, such as web: at most 63 lower-case letters, digits and hyphens")
		}
		types = append(types, name)
	}
	return types
}
