package submit

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/hadoop/login"
	"github.com/bobbin-mr/bobbin/internal/job/staging"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
)

var blamedMap = regexp.MustCompile(`^(?:task|attempt)(_\d+_\d+_m_\d+)`)

// offerReplay prints a command that reruns the map that failed the job, or else the last one that failed.
func (s *submission) offerReplay(final umbilical.Report, failed ids.Attempt) {
	if match := blamedMap.FindStringSubmatch(final.Diagnostics); match != nil {
		if blamed, err := ids.ParseAttempt("attempt" + match[1] + "_0"); err == nil && blamed.Task != failed.Task {
			failed = blamed
		}
	}
	parent := s.conf.Reader().String("bobbin.replay.dir", os.TempDir())
	if failed.Task.Job != s.manifest.Job || failed.Task.Index >= len(s.splits) || parent == "none" || s.console.IsSilent() {
		return
	}
	if g := &s.manifest.Graph; len(g.Stages[g.StageOf(failed.Task)].Reads()) > 0 {
		return // What the map read from earlier stages has gone with the job.
	}
	command, err := s.saveReplay(parent, failed)
	if err != nil {
		s.console.Warn(fmt.Sprintf("saving %s for a replay (bobbin.replay.dir): %v", failed, err))
		return
	}
	s.console.Info("bobbin", "To run %s again on this machine, in one process that a debugger can follow:\n\t%s", failed, command)
}

func (s *submission) saveReplay(parent string, failed ids.Attempt) (command string, err error) {
	data, err := s.describeReplay(failed)
	program, programErr := os.Executable()
	parent, parentErr := filepath.Abs(parent)
	if err := cmp.Or(err, programErr, parentErr); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(parent, "bobbin-replay-")
	if err != nil {
		return "", err
	}
	file := filepath.Join(dir, "map.json")
	if err := os.WriteFile(file, data, 0o600); err != nil {
		return "", errors.Join(err, os.RemoveAll(dir))
	}
	// "yarn jar", "bobbin run" and "go run" delete the program when it ends. Java does not heed TMPDIR.
	if strings.HasPrefix(program, os.TempDir()) || strings.HasPrefix(program, "/tmp/") {
		if program, err = keepProgram(program, dir); err != nil {
			return "", errors.Join(err, os.RemoveAll(dir))
		}
	}
	return staging.EnvReplay + "=" + shellWord(file) + " " + shellWord(program), nil
}

func keepProgram(program, dir string) (kept string, err error) {
	if kept = filepath.Join(dir, filepath.Base(program)); os.Link(program, kept) == nil {
		return kept, nil
	}
	data, err := os.ReadFile(program)
	if err != nil {
		return "", err
	}
	return kept, os.WriteFile(kept, data, 0o700)
}

func (s *submission) describeReplay(failed ids.Attempt) ([]byte, error) {
	var xml strings.Builder
	settings, _ := login.SplitSecrets(s.conf)
	for _, login := range []string{"bobbin.kerberos.principal", "bobbin.kerberos.keytab"} { // which the job's own leave out
		if value, ok := s.given.Lookup(login); ok {
			settings.Set(login, value)
		}
	}
	if err := settings.WriteXML(&xml); err != nil {
		return nil, err
	}
	m := s.manifest
	r := staging.Replay{
		Attempt: failed, Split: s.splits[failed.Task.Index], Conf: xml.String(), MemoryMB: s.settings.MapMemoryMB,
		Definition: m.Definition, Params: m.Params, Reducers: m.Reducers(), OutputDirs: m.Output.Paths(),
	}
	for _, e := range s.cache {
		list := &r.Files
		if e.Archive {
			list = &r.Archives
		}
		*list = append(*list, e.Source.Path+"#"+e.Name)
	}
	return r.Encode()
}

var plainWord = regexp.MustCompile(`^[\w/.-]+$`)

func shellWord(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
