package sched

import "slices"

// SentAsks remembers what the ResourceManager has been told, so that a heartbeat carries only changes.
// The zero value stands for a ResourceManager that has been told nothing.
type SentAsks struct {
	asks      []Ask
	blacklist []string
	stale     [len(priorities)]bool
}

// Changes is what a heartbeat must carry.
type Changes struct {
	Asks                   []Ask
	Blacklist, Unblacklist []string
}

// Granted notes that the ResourceManager has lowered some counts of a priority by itself.
func (sent *SentAsks) Granted(p Priority) { sent.stale[p.index()] = true }

// Waiting reports whether any container is asked for.
func (sent *SentAsks) Waiting() bool { return len(sent.asks) > 0 }

// Update returns what brings the ResourceManager in line with the scheduler, and takes it as sent.
func (sent *SentAsks) Update(s *Scheduler) Changes {
	asks, blacklisted := s.Asks(), s.Blacklist()
	c := Changes{sent.changedAsks(asks), without(blacklisted, sent.blacklist), without(sent.blacklist, blacklisted)}
	*sent = SentAsks{asks: asks, blacklist: blacklisted}
	return c
}

func (sent *SentAsks) changedAsks(asks []Ask) []Ask {
	type key struct {
		priority Priority
		location string
	}
	told := make(map[key]Ask, len(sent.asks))
	for _, a := range sent.asks {
		told[key{a.Priority, a.Location}] = a
	}
	var changed []Ask
	for _, a := range asks {
		k := key{a.Priority, a.Location}
		if told[k] != a || sent.stale[a.Priority.index()] {
			changed = append(changed, a)
		}
		delete(told, k)
	}
	for _, a := range sent.asks {
		if _, dropped := told[key{a.Priority, a.Location}]; dropped {
			a.Count = 0
			changed = append(changed, a)
		}
	}
	return changed
}

// without returns the hosts that others lacks.
func without(hosts, others []string) []string {
	if slices.Equal(hosts, others) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(hosts), func(host string) bool { return slices.Contains(others, host) })
}
