//go:build e2e

package jobs

import (
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
)

func TestGrepIsHadoops(t *testing.T) {
	s := newSite(t)
	in := s.put("in", strings.Repeat("dfs.a dfs.b x dfs.c\ndfs.b dfs.c\nand dfs.c\n", 100))
	s.hadoopExample("grep", in, s.path("hadoop"), `dfs[a-z.]+`)
	s.succeed(s.example("grep", in, s.path("out"), `dfs[a-z.]+`))
	got := s.parts(s.path("out"), "part-r-00000")
	same(t, got, s.parts(s.path("hadoop"), "part-r-00000")...)
	same(t, got, "300\tdfs.c\n200\tdfs.b\n100\tdfs.a\n")
	s.absent(s.path("out-counts"))
}

func TestSessions(t *testing.T) {
	s := newSite(t)
	s.put("in/1", "ann 2026-01-01T12:00:00Z /later\nann 2026-01-01T10:05:00Z /cart\nrubbish\n")
	s.put("in/2", "ann 2026-01-01T10:00:00Z /home\n")
	printed := s.succeed(s.example("sessions", inContainers, "-Dbobbin.skip.max.records=1", "-Dmapreduce.job.reduces=2",
		s.path("in"), s.path("out")))
	same(t, []string{
		strings.Join(s.parts(s.path("out"), twoParts...), ""),
	}, "ann\t2026-01-01T10:00:00Z\t300\t/home,/cart\nann\t2026-01-01T12:00:00Z\t0\t/later\n")
	logs, err := s.ContainerLogs(cluster.ApplicationID(printed))
	cluster.Must(t, err)
	contains(t, logs, s.path("in/1")+" at offset 63")
	contains(t, printed, "Map skipped records=1")
}

func TestKMeans(t *testing.T) {
	s := newSite(t)
	centres := cluster.Output(t, s.example("kmeans", s.put("in", "0 0\n2 0\n100 0\n100 4\n"), "2"))
	same(t, []string{centres}, "1.0000 0.0000\n100.0000 2.0000\n")
}
