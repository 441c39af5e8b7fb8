package sched

import "slices"

// set is a set whose order, unlike a map's, follows from the calls made on it.
type set[T comparable] struct {
	items []T
	index map[T]int
}

func (s *set[T]) len() int { return len(s.items) }

// snapshot is for loops that change the set.
func (s *set[T]) snapshot() []T { return slices.Clone(s.items) }

func (s *set[T]) add(item T) {
	if _, ok := s.index[item]; ok {
		return
	}
	if s.index == nil {
		s.index = map[T]int{}
	}
	s.index[item] = len(s.items)
	s.items = append(s.items, item)
}

// remove moves the last item into the gap.
func (s *set[T]) remove(item T) {
	i, ok := s.index[item]
	if !ok {
		return
	}
	last := len(s.items) - 1
	s.items[i] = s.items[last]
	s.index[s.items[i]] = i
	s.items = s.items[:last]
	delete(s.index, item)
}
