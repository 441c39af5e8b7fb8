//go:build e2e

package jobs

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
)

// The NodeManager's service knows only the session's id, and keeps the index of each map's output by the map's name.
func TestJobsOfASessionShareOneApplication(t *testing.T) {
	s := newSite(t)
	for name, options := range map[string][]string{
		"small": nil, "service": {inContainers, "-Dbobbin.shuffle=service"}, "builtin": {inContainers, "-Dbobbin.shuffle=builtin"},
	} {
		session, err := s.client(options...).Session(t.Context())
		cluster.Must(t, err)
		id := path.Base(path.Dir(path.Dir(session.TempDir())))
		for _, lines := range []int{1000, 10, 3000} {
			in, out := fmt.Sprint(name, lines), session.TempDir()
			for file := range 3 {
				var text strings.Builder
				for i := range lines {
					fmt.Fprintln(&text, i)
				}
				s.put(fmt.Sprint(in, "/", file), text.String())
			}
			_, err := histogram.Run(t.Context(), session, paths{s.path(in), out})
			cluster.Must(t, err)
			same(t, s.parts(out, "part-r-00000"), fmt.Sprintf("3\t%d of %[1]d\n", lines))
		}
		cluster.Must(t, session.Close())
		app := s.ended(id, "SUCCEEDED")
		logs, err := s.ContainerLogs(app.ID)
		cluster.Must(t, err)
		if launches := strings.Count(logs, "INFO launching"); launches == 0 || launches > 5 {
			t.Errorf("%s: %d workers were launched for three jobs", name, launches)
		}
		if name == "small" {
			contains(t, s.succeed(s.command("mapred", "job", "-status", id)), "Job state: SUCCEEDED", "Map input records=12030")
		}
	}
}
