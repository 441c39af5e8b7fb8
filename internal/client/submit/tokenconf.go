package submit

import (
	"encoding/binary"
	"regexp"

	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/writable"
)

const tokenConfSetting = "mapreduce.job.send-token-conf"

// tokenConf returns the settings with which the ResourceManager is to renew the job's tokens, as a Configuration
// writes itself, or nil if the job sends none. They let it reach an HDFS that its own site files do not describe.
func (s *submission) tokenConf(r *conf.Reader) []byte {
	pattern := r.String(tokenConfSetting, "")
	if pattern == "" {
		return nil
	}
	names, err := regexp.Compile(pattern)
	if err != nil {
		if r.Asked(tokenConfSetting) {
			r.Reject(tokenConfSetting, "is not a regular expression that Go can read: "+err.Error())
		} else {
			s.console.Warn("the site's " + tokenConfSetting + " has no effect, since Go cannot read it: " + err.Error())
		}
		return nil
	}
	names.Longest()
	var (
		count   int64
		entries []byte
	)
	for name, value := range s.conf.All() {
		if names.FindString(name) == name {
			const noSources = 1<<32 - 1
			entries = binary.BigEndian.AppendUint32(writable.AppendString(writable.AppendString(entries, name), value), noSources)
			count++
		}
	}
	return append(writable.AppendVLong(nil, count), entries...)
}
