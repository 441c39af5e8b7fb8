package fs

import (
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/bobbin-mr/bobbin/internal/conf"
)

var umaskClause = regexp.MustCompile(`^([ugoa]*)([-+=])([rwx]*)$`)

// readUmask takes an octal mask, or the permissions to keep as chmod writes them.
func readUmask(r *conf.Reader) os.FileMode {
	const key = "fs.permissions.umask-mode"
	text := r.String(key, "022")
	if mask, err := strconv.ParseUint(text, 8, 9); err == nil {
		return os.FileMode(mask)
	}
	var keep os.FileMode
	for clause := range strings.SplitSeq(text, ",") {
		m := umaskClause.FindStringSubmatch(strings.TrimSpace(clause))
		if m == nil {
			r.Reject(key, "is not a mask such as 022 or u=rwx,g=rx,o=")
			return 0
		}
		who := bitsOf(m[1], map[rune]os.FileMode{'u': 0o700, 'g': 0o070, 'o': 0o007, 'a': 0o777})
		if who == 0 {
			who = 0o777
		}
		what := who & bitsOf(m[3], map[rune]os.FileMode{'r': 0o444, 'w': 0o222, 'x': 0o111})
		switch m[2] {
		case "+":
			keep |= what
		case "-":
			keep &^= what
		default:
			keep = keep&^who | what
		}
	}
	return 0o777 &^ keep
}

func bitsOf(letters string, values map[rune]os.FileMode) (bits os.FileMode) {
	for _, letter := range letters {
		bits |= values[letter]
	}
	return bits
}
