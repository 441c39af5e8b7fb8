package fs

import (
	"path"
	"regexp"
	"strings"
)

var schemePattern = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]*):/`)

// Split takes a path apart as Hadoop's Path does. Nothing is percent-decoded, so any name survives.
func Split(p string) (scheme, authority, rest string) {
	if m := schemePattern.FindStringSubmatch(p); m != nil {
		scheme, p = strings.ToLower(m[1]), p[len(m[1])+1:]
		if after, ok := strings.CutPrefix(p, "//"); ok {
			authority, p, _ = strings.Cut(after, "/")
			p = "/" + p
		}
	}
	return scheme, authority, p
}

func assemble(scheme, authority, rest string) string {
	switch {
	case scheme == "":
		return rest
	case authority == "":
		return scheme + ":" + rest
	}
	return scheme + "://" + authority + rest
}

// Join adds names to a path.
func Join(p string, names ...string) string {
	scheme, authority, rest := Split(p)
	return assemble(scheme, authority, path.Join(append([]string{rest}, names...)...))
}

// Dir is a path without its last name.
func Dir(p string) string {
	scheme, authority, rest := Split(p)
	return assemble(scheme, authority, path.Dir(path.Clean(rest)))
}

// IsHidden reports whether Hadoop's readers pass over a name, or over any of the names in a relative path.
func IsHidden(relative string) bool {
	return strings.Contains("/"+relative, "/_") || strings.Contains("/"+relative, "/.")
}

// Base is a path's last name.
func Base(p string) string {
	_, _, rest := Split(p)
	return path.Base(rest)
}
