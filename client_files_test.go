package bobbin_test

import (
	"errors"
	"os"
	"testing"
)

func TestClientListsTestsAndRenamesFiles(t *testing.T) {
	c, _ := embeddedClient(t)
	ctx, dir := t.Context(), inputDir(t, "first", "second")
	noError(t, os.Mkdir(dir+"/_dir", 0o700))
	for _, to := range []string{dir + "/b", dir + "/_dir"} {
		if err := c.Rename(ctx, dir+"/a", to); !errors.Is(err, os.ErrExist) {
			t.Errorf("renaming onto %s gives %v", to, err)
		}
	}
	noError(t, c.Rename(ctx, dir+"/a", dir+"/c*"))
	entries, err := c.List(ctx, dir)
	noError(t, err)
	if len(entries) != 3 || !entries[0].IsDir || entries[2].Name != "c*" || entries[2].Path != "file:"+dir+"/c*" ||
		entries[2].Size != 5 || entries[2].ModTime.IsZero() {
		t.Errorf("the directory holds %+v", entries)
	}
	for name, want := range map[string]bool{"a": false, "b": true, "b*": false, "c*": true, "_dir": true, "b/below": false} {
		if got, err := c.Exists(ctx, dir+"/"+name); got != want || err != nil {
			t.Errorf("%s exists: %v, %v", name, got, err)
		}
	}
	if _, err := c.List(ctx, dir+"/a"); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("listing nothing gives %v", err)
	}
	if _, err := c.Exists(ctx, "unknown://host/path"); err == nil {
		t.Error("a file system that cannot be asked has given an answer")
	}
}
