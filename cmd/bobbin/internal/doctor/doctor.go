// Package doctor checks that jobs can run on a cluster, and says what to do where they cannot.
package doctor

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/login"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
	"github.com/bobbin-mr/bobbin/yarnrpc"
)

// Verdict is how a check came out.
type Verdict string

// These are the verdicts. A check is skipped if one that it rests on has failed.
const (
	OK      Verdict = "ok"
	Warning Verdict = "warning"
	Failed  Verdict = "failed"
	Skipped Verdict = "skipped"
)

// Result is one check.
type Result struct {
	Check   string  `json:"check"`
	Verdict Verdict `json:"verdict"`
	Found   string  `json:"found"`
	Remedy  string  `json:"remedy,omitempty"`
}

func ok(format string, args ...any) Result {
	return Result{Verdict: OK, Found: fmt.Sprintf(format, args...)}
}

func failed(found any, remedy string) Result {
	return Result{Verdict: Failed, Found: fmt.Sprint(found), Remedy: remedy}
}

func warning(found, remedy string) Result {
	return Result{Verdict: Warning, Found: found, Remedy: remedy}
}

// doctor holds what each check has learnt for those after it.
type doctor struct {
	options  bobbin.Options
	conf     *conf.Conf
	settings plan.Settings
	user     *login.User
	name     string
	fs       *fs.FS
	scratch  string // This is inside the user's staging directory, or in the bucket.
	rm       *yarnrpc.Client
	nodes    []yarnrpc.Node
	largest  yarnrpc.Resource
	probe    *bobbin.Result
}

type check struct {
	name  string
	needs []string
	run   func(*doctor, context.Context) Result
}

var clusterChecks = []check{
	{"configuration", nil, (*doctor).configuration},
	{"login", []string{"configuration"}, (*doctor).login},
	{"HDFS", []string{"login"}, (*doctor).fileSystem},
	{"KMS", []string{"HDFS"}, (*doctor).keyServer},
	{"staging", []string{"HDFS"}, (*doctor).staging},
	{"YARN", []string{"login"}, (*doctor).yarn},
	{"queue", []string{"YARN"}, (*doctor).queue},
	{"memory", []string{"YARN"}, (*doctor).memory},
	{"job", []string{"staging", "queue", "memory"}, (*doctor).job},
	{"shuffle", []string{"job"}, (*doctor).shuffle},
}

// Run yields each check as it ends, and leaves no file or job behind.
// Given a directory in S3, it checks that in place of the cluster.
func Run(ctx context.Context, options bobbin.Options, dir string, timeout time.Duration) iter.Seq[Result] {
	checks := clusterChecks
	if dir != "" {
		checks = bucketChecks(dir)
	}
	return func(yield func(Result) bool) {
		d := &doctor{options: options}
		defer d.cleanUp(context.WithoutCancel(ctx), timeout)
		notPassed := map[string]bool{}
		for _, check := range checks {
			var r Result
			if i := slices.IndexFunc(check.needs, func(name string) bool { return notPassed[name] }); i >= 0 {
				r = Result{Verdict: Skipped, Found: "it needs " + check.needs[i]}
			} else {
				limited, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no answer in %v (--timeout)", timeout))
				r = check.run(d, limited)
				cancel()
			}
			r.Check, notPassed[check.name] = check.name, r.Verdict == Failed || r.Verdict == Skipped
			if !yield(r) {
				return
			}
		}
	}
}

func (d *doctor) cleanUp(ctx context.Context, timeout time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if d.scratch != "" {
		_ = d.fs.RemoveAll(ctx, d.scratch) // A check has said what is wrong there.
	}
	if d.fs != nil {
		d.fs.Close()
	}
	if d.rm != nil {
		d.rm.Close()
	}
}
