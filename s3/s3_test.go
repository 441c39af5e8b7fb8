package s3

import (
	"os/exec"
	"strings"
	"testing"
)

func TestOnlyProgramsThatAskForS3LinkTheSDK(t *testing.T) {
	for pattern, want := range map[string]bool{
		"..": false, "../table": false, "../parquetio": false, "../bobbintest": false, "../examples/wordcount": false,
		".": true, "../cmd/bobbin": true,
	} {
		listing, err := exec.Command("go", "list", "-deps", pattern).Output()
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Contains(string(listing), "github.com/aws/"); got != want {
			t.Errorf("%s links the SDK: %v", pattern, got)
		}
	}
}
