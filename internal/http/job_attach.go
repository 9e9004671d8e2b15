package httpapi

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strings"

	"github.com/coder/websocket"

	"github.com/podsvc/podsvc/internal/http/auth"
	"github.com/podsvc/podsvc/internal/scheduler"
	"github.com/podsvc/podsvc/internal/scheduler/console"
)

func (s *server) attachJob(w http.ResponseWriter, r *http.Request) error {
	params := paramsOf(r)
	size := console.Size{Rows: params.windowSide("rows", 24), Columns: params.windowSide("columns", 80)}
	if err := cmp.Or(params.err(), requireOwnOrigin(r)); err != nil {
		return err
	}
	job, err := s.ownJob(r, "attach to it")
	if err != nil {
		return err
	}
	if job.Kind != scheduler.KindRun {
		return console.ErrNoConsole
	}
	// A console can do all that another run could, so it takes the same rights for as long as it lasts.
	if err := s.require(r, job.Namespace, job.Rights); err != nil {
		return err
	}
	if !strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		w.Header().Set("Upgrade", "websocket")
		return refusal{http.StatusUpgradeRequired, "a console is a WebSocket; a proxy before podsvc must speak HTTP/1.1 to it, and pass on the headers Upgrade and Connection"}
	}
	freeSlot, err := s.takeSlot(job.Namespace, true)
	if err != nil {
		return err
	}
	defer freeSlot()
	ctx, stop := s.whileAllowed(s.Draining, r)
	defer stop()

	join, err := s.Consoles.Open(ctx, job.ID)
	if err != nil && ctx.Err() != nil {
		return cmp.Or(revocation(ctx), error(refusal{http.StatusServiceUnavailable, "podsvc is stopping; try again shortly"}))
	}
	if err != nil {
		return err
	}
	conn, err := websocket.Accept(lingering{w}, r, nil)
	if err != nil {
		return nil // Accept has answered.
	}
	// A console may last for hours, and podsvc may not live to see its end.
	s.audit(r, http.StatusSwitchingProtocols)
	traceOf(r).cause = serveConsole(ctx, conn, size, join)
	return nil
}

// windowSide returns a parameter that is a number of rows or columns. A terminal that does not know its size says 0.
func (p *params) windowSide(name string, usual uint16) uint16 {
	count, _ := p.count(name)
	if count > math.MaxUint16 {
		p.reject(name, "must be at most %d", math.MaxUint16)
	}
	return cmp.Or(uint16(count), usual)
}

// requireOwnOrigin refuses a page of another site, which a browser lets open a WebSocket to anywhere.
func requireOwnOrigin(r *http.Request) error {
	origin := r.Header.Get("Origin")
	if page, err := url.Parse(origin); origin != "" && (err != nil || !strings.EqualFold(page.Host, r.Host)) {
		return fmt.Errorf("%w: a page of another origin may not attach to a console", auth.ErrForbidden)
	}
	return nil
}
