package scheduler

// excerpt is a writer that keeps the start and the end of what it is given, so
// its memory is bounded however much that is.
type excerpt struct {
	headLimit, tailLimit int

	head, end []byte
	total     int64
}

func (e *excerpt) Write(p []byte) (int, error) {
	written := len(p)
	e.total += int64(written)

	room := min(e.headLimit-len(e.head), len(p))
	e.head, p = append(e.head, p[:room]...), p[room:]

	p = p[max(len(p)-e.tailLimit, 0):]
	// The end may grow to twice its limit, so that sliding it costs little for each byte.
	if len(e.end)+len(p) > 2*e.tailLimit {
		e.end = e.end[:copy(e.end, e.tail())]
	}
	e.end = append(e.end, p...)
	return written, nil
}

func (e *excerpt) tail() []byte { return e.end[max(len(e.end)-e.tailLimit, 0):] }

// omitted is how many bytes lay between the head and the tail.
func (e *excerpt) omitted() int64 { return e.total - int64(len(e.head)+len(e.tail())) }
