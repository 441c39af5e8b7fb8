//go:build e2e

package troubleshooting

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

func TestDoctorOnASoundCluster(t *testing.T) {
	printed := run(t, 0, tool(t, "doctor", "--timeout", "3m"))
	shuffle := "mapreduce_shuffle"
	if secure() {
		shuffle = "own handler"
	}
	if contains(t, printed, "counted words", shuffle); strings.Count("\n"+printed, "\nok ") != 10 {
		t.Errorf("not every check is ok:\n%s", printed)
	}
	j := newJob(t)
	staged, err := j.fs.List(t.Context(), "/tmp/hadoop-yarn/staging/"+j.owner+"/.staging")
	if err != nil || slices.ContainsFunc(staged, func(f fs.Info) bool { return strings.Contains(f.Path, "doctor") }) {
		t.Errorf("it left %v (%v)", staged, err)
	}
}

func TestDoctorSaysWhatToDo(t *testing.T) {
	type ailment struct {
		check, says string
		args, env   []string
	}
	ailments := []ailment{
		{"configuration", "mapreduce.map.memory.mb", []string{"-Dmapreduce.map.memory.mb=lots"}, nil},
		{"HDFS", "fs.defaultFS", []string{"-fs", "hdfs://127.0.0.1:1"}, nil},
		{"KMS", "127.0.0.1:1", []string{"-Dhadoop.security.key.provider.path=kms://http@127.0.0.1:1/kms"}, nil},
		{
			"staging", "yarn.app.mapreduce.am.staging-dir", []string{"-Dyarn.app.mapreduce.am.staging-dir=/forbidden"},
			[]string{"HADOOP_USER_NAME=bob"},
		},
		{"YARN", "yarn.resourcemanager", []string{"-jt", "127.0.0.1:1"}, nil},
		{"queue", "one of: default, small", []string{"-Dmapreduce.job.queuename=root"}, nil},
		{"memory", "mapreduce.reduce.memory.mb is 9000", []string{"-Dmapreduce.reduce.memory.mb=9000"}, nil},
		{
			"job", "--timeout", []string{
				"-Dmapreduce.job.queuename=small", "-Dyarn.app.mapreduce.am.resource.mb=8192", "--timeout=8s",
			}, nil,
		},
	}
	if secure() {
		ailments = []ailment{{"login", "kinit", nil, []string{"KRB5CCNAME=/nowhere"}}}
	}
	for _, a := range ailments {
		cmd := tool(t, append([]string{"doctor", "--json"}, a.args...)...)
		cmd.Env = append(os.Environ(), a.env...)
		type result struct{ Check, Verdict, Found, Remedy string }
		var results []result
		cluster.Must(t, json.Unmarshal([]byte(run(t, 1, cmd)), &results))
		failures := slices.DeleteFunc(results, func(r result) bool { return r.Verdict != "failed" })
		if len(failures) != 1 || failures[0].Check != a.check || failures[0].Remedy == "" ||
			!strings.Contains(failures[0].Found+failures[0].Remedy, a.says) {
			t.Errorf("%q %q should fail %s with %q, and gave %+v", a.args, a.env, a.check, a.says, failures)
		}
	}
}
