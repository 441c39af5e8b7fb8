package sched

import "slices"

// SentAsks remembers what the ResourceManager has been told, so that a heartbeat carries only changes.
// The zero value stands for a ResourceManager that has been told nothing.
type SentAsks struct {
	asks      []Ask
	blacklist []string
	stale     [len(priorities)]bool
	told      map[askKey]Ask // This is kept only to save its memory, since it has a row for each node.
}

type askKey struct {
	priority Priority
	location string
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
	*sent = SentAsks{asks: asks, blacklist: blacklisted, told: sent.told}
	return c
}

func (sent *SentAsks) changedAsks(asks []Ask) []Ask {
	if sent.told == nil {
		sent.told = map[askKey]Ask{}
	}
	told := sent.told
	defer clear(told)
	for _, a := range sent.asks {
		told[askKey{a.Priority, a.Location}] = a
	}
	var changed []Ask
	for _, a := range asks {
		k := askKey{a.Priority, a.Location}
		if told[k] != a || sent.stale[a.Priority.index()] {
			changed = append(changed, a)
		}
		delete(told, k)
	}
	for _, a := range sent.asks {
		if _, dropped := told[askKey{a.Priority, a.Location}]; dropped {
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
