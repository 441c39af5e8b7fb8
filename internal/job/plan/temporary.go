package plan

import "strings"

// TempDir is the directory, inside a session's staging directory, through which its jobs pass data to each other.
const TempDir = "session.temp"

// IsTemporary reports whether a qualified path is in such a directory. Only bobbin writes there, so checks of what other
// programs may have done can be left out. They would take most of a short job's calls to the NameNode.
func IsTemporary(path string) bool { return strings.Contains(path, "/"+TempDir+"/") }
