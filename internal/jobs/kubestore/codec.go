package kubestore

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/kube"
	"github.com/podsvc/podsvc/internal/phrase"
)

const (
	recordType corev1.SecretType = "podsvc.io/job"
	outputType corev1.SecretType = "podsvc.io/output"

	formatKey = "format"
	recordKey = "record"
	outputKey = "output"

	// compressFrom is the size from which a record is worth gzip's time.
	compressFrom = 4 << 10
	// maxRecordBytes is above any record that podsvc writes, and stops a damaged one from filling memory.
	maxRecordBytes = 16 << 20

	// bytesForVerdict is kept free in a Secret until a job has its verdict, for the evidence and the rest of the log.
	bytesForVerdict = 128 << 10

	gzipMagic = "\x1f\x8b"
)

// codec turns records into Secrets and back. The zero value is ready to use.
type codec struct{ compressors sync.Pool }

// encode returns the Secret of a record, and the record's size before compression.
func (c *codec) encode(record *jobs.Record) (*corev1.Secret, int, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false) // Each <, > and & would take six bytes.
	if err := encoder.Encode(record); err != nil {
		return nil, 0, fmt.Errorf("encoding job %s: %w", record.ID, err)
	}
	data := bytes.TrimSpace(encoded.Bytes())
	size := len(data)
	if size >= compressFrom {
		data = c.compress(data)
	}
	format := strconv.Itoa(jobs.Format)
	limit := corev1.MaxSecretSize - len(formatKey+format+recordKey)
	if record.Verdict == nil && record.CanceledBy == "" {
		limit -= bytesForVerdict
	}
	if len(data) > limit || size > maxRecordBytes {
		return nil, 0, jobs.ErrTooLarge
	}
	secret := &corev1.Secret{
		ObjectMeta: metadataOf(record),
		Type:       recordType,
		Data:       map[string][]byte{formatKey: []byte(format), recordKey: data},
	}
	return secret, size, nil
}

func (c *codec) compress(data []byte) []byte {
	var packed bytes.Buffer
	compressor, _ := c.compressors.Get().(*gzip.Writer)
	if compressor == nil {
		compressor, _ = gzip.NewWriterLevel(nil, gzip.BestSpeed)
	}
	defer c.compressors.Put(compressor)
	compressor.Reset(&packed)
	_, _ = compressor.Write(data) // A bytes.Buffer does not fail.
	_ = compressor.Close()
	return packed.Bytes()
}

// decode never fails: a record that cannot be read comes back with Damage set.
func decode(secret *corev1.Secret) *jobs.Record {
	record, size, err := parse(secret)
	if err != nil {
		record, size = placeOf(secret), len(secret.Data[recordKey])
		record.Damage = err.Error()
	}
	return withStoreFields(record, secret, size)
}

// parse returns the record and its uncompressed size. Its errors never quote
// the record, which may hold env values.
func parse(secret *corev1.Secret) (*jobs.Record, int, error) {
	written := string(secret.Data[formatKey])
	format, _ := strconv.Atoi(written)
	if format < 1 || format > jobs.Format || written != strconv.Itoa(format) {
		return nil, 0, fmt.Errorf("its format is %q, and this podsvc reads formats up to %d", phrase.Clip(written, 16), jobs.Format)
	}
	data, err := payloadOf(secret)
	if err != nil {
		return nil, 0, errors.New("its compressed data is damaged")
	}
	record := &jobs.Record{}
	if json.Unmarshal(data, record) != nil {
		return nil, 0, errors.New("it is not the JSON of a job")
	}
	if record.ID != secret.Name || strings.TrimSpace(record.Kind) == "" || record.Namespace == "" {
		return nil, 0, errors.New("its id, kind or namespace is missing or wrong")
	}
	known := record.Status == jobs.Queued || record.Status == jobs.Running || record.Status.Finished()
	if !known || record.Verdict != nil && !record.Verdict.Status.Finished() {
		return nil, 0, errors.New("its status is not one that this podsvc knows")
	}
	if !inRange(record) {
		return nil, 0, errors.New("a time or a size in it is out of range")
	}
	return record, len(data), nil
}

// payloadOf returns the record's JSON.
func payloadOf(secret *corev1.Secret) ([]byte, error) {
	data := secret.Data[recordKey]
	if !bytes.HasPrefix(data, []byte(gzipMagic)) {
		return data, nil
	}
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(reader, maxRecordBytes))
}

// inRange refuses what JSON lets in but podsvc never writes: an output size that
// would upset the count of all bytes, and a time that could not be written back.
func inRange(record *jobs.Record) bool {
	outputs := []*jobs.OutputSize{record.Output}
	times := []time.Time{record.StageSince, record.CreatedAt, record.StartedAt, record.FinishedAt, record.Deadline, record.FirstOutputAt, record.AcceptedAt}
	for _, line := range record.Log {
		times = append(times, line.Time)
	}
	for _, step := range record.Steps {
		times = append(times, step.StartedAt, step.FinishedAt, step.Deadline, step.FirstOutputAt)
		outputs = append(outputs, step.Output)
	}
	if slices.ContainsFunc(outputs, func(o *jobs.OutputSize) bool { return o != nil && (o.Stored < 0 || o.Stored > corev1.MaxSecretSize) }) {
		return false
	}
	if record.Error != nil {
		for _, event := range record.Error.Events {
			times = append(times, event.Time)
		}
	}
	return !slices.ContainsFunc(times, func(t time.Time) bool {
		_, offset := t.Zone()
		return max(offset, -offset) >= 24*60*60
	})
}

// withStoreFields sets a record's UID, Revision, Size, Order and Restored from its Secret. A record
// that was never updated has no Order yet, and gets its revision, which is still
// that of its creation. An Order above the revision is reset too: it comes from
// another cluster's backup, and would put this job behind newer ones.
func withStoreFields(record *jobs.Record, secret *corev1.Secret, size int) *jobs.Record {
	record.UID, record.Revision, record.Size = string(secret.UID), kube.Revision(secret.ResourceVersion), size
	if record.Order == 0 || record.Order > record.Revision {
		record.Order = record.Revision
	}
	if record.Damage == "" {
		fillOrigin(record, secret)
		record.Restored = whyRestored(record, secret)
	}
	return record
}
