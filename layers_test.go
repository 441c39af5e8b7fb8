package bobbin_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/bobbin-mr/bobbin"

// layers are the rows of docs/architecture.md. A package counts as the nearest of its ancestors that is listed.
var layers = [][]string{
	{"hadoopproto", "internal/writable", "internal/conf", "internal/ids", "internal/counters", "internal/record", "internal/split",
		"internal/ordered", "internal/jobtls", "internal/console", "internal/launcher", "internal/figures", "internal/scan"},
	{"ipc", "internal/compress", "internal/tasklog"},
	{"yarnrpc", "internal/login", "internal/umbilical", "internal/ifile", "internal/tuning"},
	{"internal/yarnsite", "internal/fs"},
	{"internal/format", "internal/commit", "internal/plan", "internal/staging"},
	{"internal/cache"},
	{"am", "task", "internal/submit"},
	{""},
}

// layerOf puts whatever is not listed on top: it is built on the job API.
func layerOf(pkg string) (layer int, family string) {
	for layer, families := range layers {
		if i := slices.IndexFunc(families, func(f string) bool { return strings.HasPrefix(pkg+"/", f+"/") }); i >= 0 {
			return layer, families[i]
		}
	}
	return len(layers), "top"
}

func TestPackagesImportOnlyFromLowerLayers(t *testing.T) {
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...").Output()
	noError(t, err)
	checked := 0
	for line := range strings.Lines(string(listing)) {
		var ours []string
		for path := range strings.FieldsSeq(line) {
			if rest, ok := strings.CutPrefix(path, module); ok {
				ours = append(ours, strings.TrimPrefix(rest, "/"))
			}
		}
		layer, family := layerOf(ours[0])
		for _, imported := range ours[1:] {
			checked++
			if below, other := layerOf(imported); other != family && below >= layer {
				t.Errorf("%q imports %q", ours[0], imported)
			}
		}
	}
	if checked == 0 {
		t.Error("no import was found")
	}
}
