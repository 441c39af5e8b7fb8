package flow

// A vote finds the key that most records have, if there is one, by Boyer and Moore's method. So it needs no table.
type vote struct {
	key     []byte
	lead    int64
	records int64 // The key has had so many since it took the lead.
}

// add looks only at the first record of a block that shows no sign of a hot key, so that most joins pay almost nothing.
func (v *vote) add(block []byte) {
	const leastLarge = 8 << 10 // A packer's blocks are about an eighth of this when no key is hot.
	if key, _, rest := cutRecord(block); len(block) < leastLarge && string(key) != string(v.key) {
		block = block[:len(block)-len(rest)]
	}
	leader, lead, records := v.key, v.lead, v.records
	for len(block) > 0 {
		var key []byte
		switch key, _, block = cutRecord(block); {
		case string(key) == string(leader):
			lead, records = lead+1, records+1
		case lead == 0:
			leader, lead, records = key, 1, 1
		default:
			lead--
		}
	}
	v.key, v.lead, v.records = append(v.key[:0], leader...), lead, records
}
