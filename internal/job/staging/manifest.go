// Package staging reads and writes the files that a client leaves for the ApplicationMaster.
package staging

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/graph"
	"github.com/bobbin-mr/bobbin/internal/storage/commit"
	"github.com/bobbin-mr/bobbin/yarnrpc"
)

// The staged files' names, and those that they have in the master's working directory if they are put there.
const (
	ConfFile      = "job.xml"
	SplitFile     = "job.split"
	SplitInfoFile = "job.splitmetainfo"
	ManifestFile  = "job.bobbin"
	BinaryFile    = "job.bin"

	LocalConf      = ConfFile
	LocalSplit     = "jobSubmitDir/" + SplitFile
	LocalSplitInfo = "jobSubmitDir/" + SplitInfoFile
	LocalManifest  = "jobSubmitDir/" + ManifestFile
)

const manifestVersion = 1

// Manifest is what job.xml does not say. It is private, because parameters may hold secrets.
type Manifest struct {
	Version    int
	Job        ids.Job
	Dir        string // This is the qualified path of the staging directory.
	Definition string // This is the name that was given to Define.
	Params     json.RawMessage
	Graph      graph.Graph
	Output     commit.Output
	Racks      map[string]string // This gives each host's rack. It is empty in an embedded run.
	Binary     Resource          // This is unset in an embedded run.
	Cache      []Resource        // These come from -files and -archives.

	HasExternals bool   `json:",omitempty"` // The output is partly outside the file system.
	Session      bool   `json:",omitempty"` // The job has no tasks, and stands for a session.
	InSession    bool   `json:",omitempty"` // The job was sent to a session.
	Temporary    bool   `json:",omitempty"` // The job's output directories are all new, and inside its session's.
	FromJava     bool   `json:",omitempty"` // Hadoop's own client submitted the job.
	Refusal      string `json:",omitempty"` // This says why such a job cannot run, if it cannot.
}

// Reducers is the most reduce tasks that the job can have.
func (m *Manifest) Reducers() int { return m.Graph.Tasks(ids.Reduce) }

// Resource is a file that YARN puts in each container's working directory.
type Resource struct {
	Name    string // The file has this name there.
	Path    string // The path is qualified.
	Size    int64
	ModTime time.Time
	Archive bool

	Visibility yarnrpc.Visibility // This says whether a node keeps its copy for later jobs, and for whose.
}

// Encode returns the manifest's file.
func (m *Manifest) Encode() ([]byte, error) {
	m.Version = manifestVersion
	return json.Marshal(m)
}

// DecodeManifest is the inverse of Encode.
func DecodeManifest(data []byte) (Manifest, error) {
	var m Manifest
	if err := json.Unmarshal(data, &m); err != nil {
		return m, fmt.Errorf("%s: %w", ManifestFile, err)
	}
	if m.Version != manifestVersion {
		return m, fmt.Errorf("%s has version %d, and this program reads version %d", ManifestFile, m.Version, manifestVersion)
	}
	return m, nil
}
