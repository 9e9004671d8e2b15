// Package excerpt keeps the start and the end of a stream, in bounded memory however long that is.
package excerpt

// Writer keeps the first HeadLimit and the last TailLimit bytes that it is given.
type Writer struct {
	HeadLimit, TailLimit int

	head, end []byte
	total     int64
}

// Write never fails.
func (e *Writer) Write(p []byte) (int, error) {
	written := len(p)
	e.total += int64(written)

	forHead := min(e.HeadLimit-len(e.head), len(p))
	e.head, p = append(e.head, p[:forHead]...), p[forHead:]

	p = p[max(len(p)-e.TailLimit, 0):]
	// The end may grow to twice its limit, so that sliding it costs little for each byte.
	if len(e.end)+len(p) > 2*e.TailLimit {
		e.end = e.end[:copy(e.end, e.Tail())]
	}
	e.end = append(e.end, p...)
	return written, nil
}

// Head returns the start.
func (e *Writer) Head() []byte { return e.head }

// Tail returns the end. It shares no byte with Head.
func (e *Writer) Tail() []byte { return e.end[max(len(e.end)-e.TailLimit, 0):] }

// Total returns how many bytes were written.
func (e *Writer) Total() int64 { return e.total }

// Omitted returns how many bytes lay between the head and the tail.
func (e *Writer) Omitted() int64 { return e.total - int64(len(e.head)+len(e.Tail())) }
