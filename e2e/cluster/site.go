package cluster

import (
	"encoding/xml"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
)

// siteFiles says which file holds a setting: the first whose prefix matches.
var siteFiles = []struct{ prefix, name string }{
	{capacity, "capacity-scheduler.xml"},
	{"yarn.app.mapreduce.", "mapred-site.xml"},
	{"mapreduce.", "mapred-site.xml"},
	{"yarn.resource-types", "resource-types.xml"},
	{"yarn.nodemanager.resource-type.", "node-resources.xml"},
	{"yarn.", "yarn-site.xml"},
	{"dfs.", "hdfs-site.xml"},
	{"hadoop.kms.", "kms-site.xml"},
	{"default.key.acl.", "kms-acls.xml"},
	{"key.acl.", "kms-acls.xml"},
	{"ssl.server.", "ssl-server.xml"},
	{"ssl.client.", "ssl-client.xml"},
	{"", "core-site.xml"},
}

type property struct {
	Name  string `xml:"name"`
	Value string `xml:"value"`
}

type siteFile struct {
	XMLName    xml.Name   `xml:"configuration"`
	Properties []property `xml:"property"`
}

func siteFileOf(setting string) string {
	i := 0
	for !strings.HasPrefix(setting, siteFiles[i].prefix) {
		i++
	}
	return siteFiles[i].name
}

// writeConf fills the configuration directory.
func (c *Cluster) writeConf() error {
	settings, properties := c.siteSettings(), map[string][]property{}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		file := siteFileOf(name)
		properties[file] = append(properties[file], property{name, settings[name]})
	}
	contents := map[string][]byte{
		"racks":              c.rackTable(),
		"jit.json":           embedded("jit.json"),
		"log4j.properties":   embedded("log4j.properties"),
		"fair-scheduler.xml": embedded("fair-scheduler.xml"),
	}
	for file, list := range properties {
		text, err := xml.MarshalIndent(siteFile{Properties: list}, "", "  ")
		if err != nil {
			return err
		}
		contents[file] = append(text, '\n')
	}
	for file, text := range contents {
		if err := os.WriteFile(c.path("conf", file), text, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// Rack names a host's rack.
func (c Config) Rack(host string) string {
	if host == "n3" && !c.OneRack {
		return "/rack2"
	}
	return "/rack1"
}

func (c *Cluster) rackTable() (table []byte) {
	for _, host := range c.hosts() {
		table = fmt.Appendf(table, "%s %s\n%s %[2]s\n", FullName(host), c.Rack(host), Address(host))
	}
	return table
}
