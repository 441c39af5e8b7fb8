package counters

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Values is a reading of counters, or a total of readings. The zero value is ready.
type Values struct {
	Builtin [numIDs]int64 // The index is an ID.
	User    map[Name]int64
}

// AddUser adds n to one of the job's own counters.
func (v *Values) AddUser(name Name, n int64) {
	if v.User == nil {
		v.User = map[Name]int64{}
	}
	v.User[name] += n
}

// Add adds another reading to v.
func (v *Values) Add(other *Values) {
	for id, n := range other.Builtin {
		if ID(id).isPeak() {
			v.Builtin[id] = max(v.Builtin[id], n)
		} else {
			v.Builtin[id] += n
		}
	}
	for name, n := range other.User {
		v.AddUser(name, n)
	}
}

// Subtract takes back a reading that was added. Peaks stay as they are.
func (v *Values) Subtract(other *Values) {
	for id, n := range other.Builtin {
		if !ID(id).isPeak() {
			v.Builtin[id] -= n
		}
	}
	for name, n := range other.User {
		v.AddUser(name, -n)
	}
}

// Entry is one counter with its names. The job's own counters have the same key and title.
type Entry struct {
	Group      Group
	Key, Title string
	Value      int64
}

// Entries lists the counters in Hadoop's order: its framework groups, then the others by name.
func (v *Values) Entries() []Entry {
	first, rest := make([]Entry, 0, len(builtins)+len(v.User)), []Entry(nil)
	reduces := v.Builtin[LaunchedReduces] > 0
	for id, b := range builtins {
		n := v.Builtin[id]
		if n == 0 && b.shown != always && (b.shown != withReducers || !reduces) {
			continue
		}
		if entry := (Entry{b.group, b.key, b.title, n}); ID(id) < InputBytesRead {
			first = append(first, entry)
		} else {
			rest = append(rest, entry)
		}
	}
	for name, n := range v.User {
		rest = append(rest, Entry{Group{name.Group, name.Group}, name.Name, name.Name, n})
	}
	slices.SortFunc(rest, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Group.Key, b.Group.Key), cmp.Compare(a.Key, b.Key))
	})
	return append(first, rest...)
}

// Block is the text that Hadoop's client prints at the end of a job.
func (v *Values) Block() string {
	entries := v.Entries()
	var b strings.Builder
	fmt.Fprintf(&b, "Counters: %d", len(entries))
	for i, e := range entries {
		if i == 0 || e.Group != entries[i-1].Group {
			fmt.Fprintf(&b, "\n\t%s", e.Group.Title)
		}
		fmt.Fprintf(&b, "\n\t\t%s=%d", e.Title, e.Value)
	}
	return b.String()
}

// stored is Values as JSON. It goes by names, which do not change between releases.
type stored struct {
	Hadoop map[string]int64            `json:"hadoop,omitempty"`
	User   map[string]map[string]int64 `json:"user,omitempty"`
}

// MarshalJSON implements json.Marshaler.
func (v Values) MarshalJSON() ([]byte, error) {
	s := stored{Hadoop: map[string]int64{}, User: map[string]map[string]int64{}}
	for id, n := range v.Builtin {
		if n != 0 {
			s.Hadoop[ID(id).Key()] = n
		}
	}
	for name, n := range v.User {
		if s.User[name.Group] == nil {
			s.User[name.Group] = map[string]int64{}
		}
		s.User[name.Group][name.Name] = n
	}
	return json.Marshal(s)
}

// UnmarshalJSON implements json.Unmarshaler.
func (v *Values) UnmarshalJSON(data []byte) error {
	var s stored
	if err := json.Unmarshal(data, &s); err != nil {
		return err
	}
	*v = Values{}
	for id := range numIDs {
		v.Builtin[id] = s.Hadoop[id.Key()]
	}
	for group, names := range s.User {
		for name, n := range names {
			v.AddUser(Name{group, name}, n)
		}
	}
	return nil
}

// Clone returns a copy that shares nothing with v.
func (v *Values) Clone() Values { return Values{v.Builtin, maps.Clone(v.User)} }

// Printed is the entry's titles, without the trailing spaces that some of Hadoop's have.
func (e Entry) Printed() Name {
	if e.Group.Key == e.Group.Title {
		return Name{e.Group.Key, e.Key}
	}
	return Name{strings.TrimSpace(e.Group.Title), strings.TrimSpace(e.Title)}
}

// Find returns the value of a counter, given its keys or its titles.
func (v *Values) Find(group, name string) int64 {
	for _, e := range v.Entries() {
		if printed := e.Printed(); (group == e.Group.Key || group == printed.Group) && (name == e.Key || name == printed.Name) {
			return e.Value
		}
	}
	return 0
}
