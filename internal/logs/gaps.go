package logs

import "time"

// A node rotates a container's log file once it has grown large, and serves only the
// newest file. A stream that is open reads its own file to the end, and then jumps to the
// newest. Nothing in the stream shows a jump, so it has to be told from the times of the lines.
const (
	// RotationPeriod is how often the kubelet looks for files to rotate, so that is the least time between two rotations.
	RotationPeriod = 10 * time.Second
	// rotationSize is a little under the size from which it rotates a file by default, 10 MiB.
	rotationSize = 8 << 20
	// lineOverhead is what a line takes in that file beyond its text.
	lineOverhead = 40
	// behind is how old a line must be when it is read for the reader to count as behind the writer.
	behind = time.Second
)

// gaps works out where a loss of output cannot be ruled out. The zero value is ready to use.
type gaps struct {
	// broken means that the last stream did not reach the end of its file.
	broken bool
	// wasBehind is about the last line read, and fileBytes is what the lines since the last known rotation take on disk.
	wasBehind bool
	fileBytes int64
}

// PrintsMuch reports whether so much has been read since the last known rotation that the container may have filled an earlier file.
func (c *Cursor) PrintsMuch() bool { return c.gaps.fileBytes >= rotationSize/8 }

// sawLine notes a line that was written at stamp.
func (g *gaps) sawLine(stamp time.Time) {
	g.wasBehind, g.fileBytes = time.Since(stamp) >= behind, g.fileBytes+lineOverhead
}

// afterPause reports whether output may be missing between two lines of one stream. A whole
// file can lie between them if it had the time to be rotated away while the reader was behind.
func (g *gaps) afterPause(pause time.Duration) bool {
	return g.fileBytes >= rotationSize && g.wasBehind && pause >= RotationPeriod && g.rotated(true)
}

// afterRotation is for a new stream that lacks the last line read, so that the log has been rotated.
// pause is the time from that line to the next, or to the end of the container.
func (g *gaps) afterRotation(pause time.Duration) bool {
	return g.rotated(g.broken || g.wasBehind && pause >= RotationPeriod)
}

func (g *gaps) rotated(withLoss bool) bool {
	g.fileBytes, g.wasBehind, g.broken = 0, false, false
	return withLoss
}
