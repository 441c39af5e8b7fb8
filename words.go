package bobbin

import "iter"

var separates = [256]bool{' ': true, '\t': true, '\n': true, '\r': true, '\f': true}

// Words yields the parts of text between spaces, tabs, line breaks and form feeds, as the tokenizer in
// Hadoop's word count does. Unlike [bytes.FieldsSeq], it treats every other byte as part of a word.
func Words(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for end := 0; end < len(text); end++ {
			if separates[text[end]] {
				continue
			}
			start := end
			for end < len(text) && !separates[text[end]] {
				end++
			}
			if !yield(text[start:end:end]) {
				return
			}
		}
	}
}
