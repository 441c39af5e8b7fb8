package sched

import "slices"

// Ledger remembers what the ResourceManager has been told, so that a heartbeat carries only changes.
// The zero value stands for one that has been told nothing.
type Ledger struct {
	asks   []Ask
	banned []string
	stale  [len(priorities)]bool
}

// Changes is what a heartbeat must carry.
type Changes struct {
	Asks       []Ask
	Ban, Unban []string
}

// Empty reports whether there is nothing to say.
func (c Changes) Empty() bool { return len(c.Asks)+len(c.Ban)+len(c.Unban) == 0 }

// Granted notes that the ResourceManager has lowered some counts of a priority by itself.
func (l *Ledger) Granted(p Priority) { l.stale[p.index()] = true }

// Waiting reports whether any container is asked for.
func (l *Ledger) Waiting() bool { return len(l.asks) > 0 }

// Update returns what brings the ResourceManager in line with the scheduler, and takes it as sent.
func (l *Ledger) Update(s *Scheduler) Changes {
	asks, banned := s.Asks(), s.Banned()
	c := Changes{l.changedAsks(asks), without(banned, l.banned), without(l.banned, banned)}
	*l = Ledger{asks: asks, banned: banned}
	return c
}

func (l *Ledger) changedAsks(asks []Ask) []Ask {
	type key struct {
		priority Priority
		location string
	}
	told := make(map[key]Ask, len(l.asks))
	for _, a := range l.asks {
		told[key{a.Priority, a.Location}] = a
	}
	var changed []Ask
	for _, a := range asks {
		k := key{a.Priority, a.Location}
		if told[k] != a || l.stale[a.Priority.index()] {
			changed = append(changed, a)
		}
		delete(told, k)
	}
	for _, a := range l.asks {
		if _, dropped := told[key{a.Priority, a.Location}]; dropped {
			a.Count = 0
			changed = append(changed, a)
		}
	}
	return changed
}

// without relies on the scheduler's list of bans, which only ever grows or is lifted as a whole.
func without(hosts, others []string) []string {
	return slices.Clone(hosts[min(len(hosts), len(others)):])
}
