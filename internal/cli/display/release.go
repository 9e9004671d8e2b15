package display

import (
	"maps"
	"slices"
	"strings"

	"github.com/podsvc/podsvc/client"
)

// Release shows an entry of the history, and then the release as it was made.
func (s *Screen) Release(r client.ReleaseDetails) {
	var rows []row
	fact := func(label, text string) {
		if text != "" {
			rows = append(rows, row{{label, faint}, cell(text)})
		}
	}
	fact("summary", r.Summary)
	fact("created", ago(r.CreatedAt)+" by "+r.CreatedBy+", in job "+r.JobID)
	if r.LastJobID != r.JobID {
		fact("released again", ago(r.LastReleasedAt)+" by "+r.LastReleasedBy+", in job "+r.LastJobID)
	}
	fact("meta", metaText(r.Meta))
	fact("config", strings.Join(r.ConfigNames, ", "))
	for _, appType := range slices.Sorted(maps.Keys(r.Digests)) {
		fact("digest of "+appType, r.Digests[appType])
	}
	s.write(slices.Concat([]row{{versionCell(r.Version, r.Current, r.Abandoned)}}, align(rows), []row{{}}, fieldRows("", r.Request))...)
}

func versionCell(version string, current, abandoned bool) span {
	switch {
	case current:
		return span{version + " (current)", green}
	case abandoned:
		return cell(version + " (abandoned)")
	default:
		return cell(version)
	}
}

// fieldRows lays fields out as a release file does.
func fieldRows(margin string, fields map[string]any) (rows []row) {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if inner, _ := fields[key].(map[string]any); len(inner) > 0 {
			rows = append(append(rows, row{cell(margin + key + ":")}), fieldRows(margin+"  ", inner)...)
		} else {
			rows = append(rows, row{cell(margin + key + ": " + compact(fields[key]))})
		}
	}
	return rows
}

func metaText(meta client.Meta) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(meta)) {
		pairs = append(pairs, key+"="+meta[key])
	}
	return strings.Join(pairs, "  ")
}

// Config shows the names of an app's variables.
func (s *Screen) Config(variables []client.Variable) {
	if len(variables) == 0 {
		s.Say("The app has no variables.")
		return
	}
	var rows []row
	for _, variable := range variables {
		rows = append(rows, row{cell(variable.Name), cell(variable.Source)})
	}
	s.table("NAME,SOURCE", rows)
}
