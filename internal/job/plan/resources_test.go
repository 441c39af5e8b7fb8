package plan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/yarnrpc"
)

var largest = yarnrpc.Resource{Others: map[string]yarnrpc.Amount{"yarn.io/gpu": {Value: 2}, "disk": {Value: 4096, Units: "Mi"}}}

func askFor(settings ...string) (string, error) {
	c := conf.New()
	c.Set("mapreduce.framework.name", "yarn")
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		c.Set("mapreduce."+name, value)
	}
	s, err := ReadSettings(c)
	if err == nil {
		err = s.Resources.Map.Check(largest)
	}
	return fmt.Sprint(Amounts(largest, s.Resources.Map, s.Resources.Reduce)), err
}

func TestResourceTypes(t *testing.T) {
	for settings, want := range map[string]string{
		"map.resource.yarn.io/gpu=2":                     "map[yarn.io/gpu:2]",
		"map.resource.yarn.io/gpu=2000m":                 "map[yarn.io/gpu:2]",
		"map.resource.disk=300":                          "map[disk:300Mi]",
		"map.resource.disk= 4 Gi":                        "map[disk:4096Mi]",
		"map.resource.disk=1k":                           "map[disk:1Mi]",
		"map.resource.disk=1G,reduce.resource.disk=1000": "map[disk:1000Mi]",
		"map.resource.fpga=0,map.resource.memory=2Gi":    "map[]",
		"map.resource.disk=5G":                           "is 5G, but the cluster's largest container has 4096Mi",
		"map.resource.disk=999999999999Pi":               "largest container",
		"map.resource.disk=1GB":                          "is not an amount",
		"map.resource.disk=0.5":                          "is not an amount",
		"map.resource.gpu=1":                             "does not have; it has memory-mb, vcores, disk, yarn.io/gpu",
	} {
		got, err := askFor(strings.Split(settings, ",")...)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %s", settings, got, want)
		}
	}
}

func FuzzAmount(f *testing.F) {
	f.Add("4 Gi")
	f.Fuzz(func(t *testing.T, text string) {
		if a, ok := parseAmount(text); ok && a.Value > 0 && (Need{Amount: a}).in("Mi").Value < 1 {
			t.Errorf("%q asks for nothing", text)
		}
	})
}
