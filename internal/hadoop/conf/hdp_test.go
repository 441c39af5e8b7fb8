package conf

import (
	"errors"
	"os"
	"testing"
)

func TestHDPVersionComesFromTheEnvironmentOrTheInstallation(t *testing.T) {
	dir, installed := t.TempDir(), hdpClient
	t.Cleanup(func() { hdpClient = installed })
	hdpClient = dir + "/hadoop-client"
	target := dir + "/3.1.4.0-315/hadoop"
	if err := errors.Join(os.MkdirAll(target, 0o700), os.Symlink(target, hdpClient)); err != nil {
		t.Fatal(err)
	}
	for variable, want := range map[string]string{"": "/usr/hdp/3.1.4.0-315", "2.6.5.0-292": "/usr/hdp/2.6.5.0-292"} {
		t.Setenv("HDP_VERSION", variable)
		c, err := Load(dir)
		if err != nil {
			t.Fatal(err)
		}
		if c.Set("path", "/usr/hdp/${hdp.version}"); c.Get("path", "") != want {
			t.Errorf("got %s, want %s", c.Get("path", ""), want)
		}
	}
}
