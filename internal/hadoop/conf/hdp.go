package conf

import (
	"os"
	"path/filepath"
)

// hdpClient is a link to /usr/hdp/VERSION/hadoop on a machine of HDP or HDInsight.
var hdpClient = "/usr/hdp/current/hadoop-client"

// addHDPVersion sets the variable that those sites' files use in their paths, and that their scripts give to the JVM.
func (c *Conf) addHDPVersion() {
	version, source := os.Getenv("HDP_VERSION"), "$HDP_VERSION"
	if target, err := filepath.EvalSymlinks(hdpClient); version == "" && err == nil {
		version, source = filepath.Base(filepath.Dir(target)), hdpClient
	}
	if version != "" {
		c.merge([]property{{name: "hdp.version", value: version, source: source, present: true, site: true}})
	}
}
