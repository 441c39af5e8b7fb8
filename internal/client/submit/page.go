package submit

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
)

// checkPageDir makes the directory for the final page, so that a mistake shows before the job has run.
func checkPageDir(c *conf.Conf, detach bool) error {
	r := c.Reader()
	dir := r.String(umbilical.PageDirSetting, "")
	if dir == "" {
		return r.Err()
	}
	if detach {
		r.Reject(umbilical.PageDirSetting, "needs a client that waits for the job; unset it or "+DetachSetting)
	} else if err := os.MkdirAll(dir, 0o777); err != nil {
		r.Reject(umbilical.PageDirSetting, "is no directory on this machine: "+err.Error())
	}
	return r.Err()
}

// savePage lets only its user read the file, since errors and logs may quote the job's data.
func (s *submission) savePage(final umbilical.Report) {
	dir := s.conf.Reader().String(umbilical.PageDirSetting, "")
	if dir == "" {
		return
	}
	file := filepath.Join(dir, s.manifest.Job.String()+".html")
	if final.FinalPage == nil {
		s.console.Warn(fmt.Sprintf("%s was not saved (%s), because the job's master did not send it", file, umbilical.PageDirSetting))
	} else if err := os.WriteFile(file, final.FinalPage, 0o600); err != nil {
		s.console.Warn(fmt.Sprintf("saving the job's page (%s): %v", umbilical.PageDirSetting, err))
	} else {
		s.console.Detail("bobbin", "Saved the job's page as %s", file)
	}
}
