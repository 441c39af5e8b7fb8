package outline

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"github.com/bobbin-mr/bobbin/internal/job/figures"
	"github.com/bobbin-mr/bobbin/internal/job/graph"
)

const broadcastSetting = "bobbin.join.broadcast.bytes"

func named(numbers []int) string {
	if len(numbers) == 0 {
		return ""
	}
	var words []string
	for _, n := range slices.Sorted(slices.Values(numbers)) {
		words = append(words, strconv.Itoa(n))
	}
	return english.PluralWord(len(words), "stage", "") + " " + english.WordSeries(words, "and")
}

func (w wiring) notes(s *graph.Stage, f Figures) (notes []string) {
	r := f.Reasons
	if len(r.Sides) > 1 {
		notes = append(notes, fmt.Sprintf("join by shuffle: about %s from %s with %s from %s",
			figures.Bytes(r.Sides[0]), named(w.writers[s.From[0]]), figures.Bytes(r.Sides[1]), named(w.writers[s.From[1]])))
	}
	if r.Divided > 0 {
		notes = append(notes, fmt.Sprintf("hot key: %s of about %s divided among %s, since one task should get about %s",
			figures.Of(r.Divided, "partition"), figures.Bytes(r.DividedBytes), figures.Of(r.Pieces, "task"), figures.Bytes(r.Target)))
	}
	for _, exchange := range s.Broadcasts {
		notes = append(notes, "loads the broadcast of "+named(w.writers[exchange]))
	}
	for i, size := range r.Joins {
		notes = append(notes, w.joinNote(s.Joins[i], &size))
	}
	// The stage that would merge this join tells of the next.
	if !f.Planned && len(s.Joins) > 0 {
		notes = append(notes, w.joinNote(s.Joins[0], nil))
	}
	return notes
}

// joinNote takes no size for a join that has not been decided.
func (w wiring) joinNote(j graph.Join, size *graph.JoinSize) string {
	join, merge := "join with "+named(w.writers[j.Build]), "a shuffle to "+named(w.mergers[j.Probe])
	switch {
	case w.BroadcastBytes < 0:
		return fmt.Sprintf("%s: %s, since %s is -1", join, merge, broadcastSetting)
	case size == nil:
		return fmt.Sprintf("%s: broadcast if that side is within %s, or else %s", join, figures.Bytes(w.BroadcastBytes), merge)
	}
	limit := figures.Bytes(w.BroadcastBytes)
	if size.Room < w.BroadcastBytes {
		limit += ", of which earlier joins have taken " + figures.Bytes(w.BroadcastBytes-size.Room)
	}
	if size.Broadcast() {
		return fmt.Sprintf("%s: broadcast, since that side has about %s and the limit is %s", join, figures.Bytes(size.Bytes), limit)
	}
	return fmt.Sprintf("%s: %s, since that side has about %s and %s is %s",
		join, merge, figures.Bytes(size.Bytes), broadcastSetting, limit)
}
