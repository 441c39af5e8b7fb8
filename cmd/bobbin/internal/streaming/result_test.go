package streaming

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestStatusesAreHadoopsUnlessCausesAreAskedFor(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		contents          files
		mapper, cause     string
		hadoops, ofCauses int
	}{
		{files{"in": "x\n"}, "cat", "", 0, 0},
		{files{}, "cat", "missing_input", 5, 3},
		{files{"in": "x\n", "out/old": ""}, "cat", "output_exists", 5, 4},
		{files{"in": "x\n"}, "false", "task_failed", 1, 6},
		{files{"in": "x\n"}, "./absent.py", "refused", 1, 1},
	} {
		for causes, status := range map[bool]int{false: test.hadoops, true: test.ofCauses} {
			dir := dirWith(t, test.contents)
			cmd := command(dir, jobArgs("-mapper", test.mapper, "-D", "bobbin.client.result.file=result",
				fmt.Sprint("-Dbobbin.streaming.exit.causes=", causes)))
			printed, _ := cmd.CombinedOutput()
			file, err := os.ReadFile(filepath.Join(dir, "result"))
			noError(t, err)
			want := fmt.Sprintf(`"exit_status": %d,`, status)
			if test.cause != "" {
				want += fmt.Sprintf("\n  \"cause\": %q", test.cause)
			}
			if cmd.ProcessState.ExitCode() != status || !strings.Contains(string(file), want) {
				t.Errorf("got %v, want %s in\n%.500s\n%s", cmd.ProcessState, want, file, printed)
			}
		}
	}
}
