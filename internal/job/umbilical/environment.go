// Package umbilical is how an ApplicationMaster starts and talks with its workers, and reports to its client.
//
// The master listens on one port, which it registers with YARN as its RPC port, or, when embedded, prints
// as host:port and a newline on file descriptor 3. Connections are TLS under the job's secret (see jobtls)
// and carry a stream of Message. All ends run the same binary, so the protocol has no version.
//
// A worker's conversation:
//
//	worker: Hello     master: Welcome     worker: Ready
//	master: Assign
//	  worker: Progress...
//	  master: MapOutputs...               worker: FetchFailed...     (reducers)
//	  worker: AskCommit                   master: GrantCommit        (if it has output to commit)
//	  master: Cancel                                                 (at any time; stale ones are ignored)
//	worker: Ended
//
// After Ended the worker is ready for the next Assign, unless it says Resetting: then it drops the
// connection, executes itself anew and says Hello again. A worker exits, with status 0, when the master
// closes the connection.
//
// A client says Watch and gets a Report whenever there is news. It may say Kill. It closes the
// connection once it has the final Report. The client of a session keeps one connection open for the session
// itself, where Kill closes the session, and makes another for each job.
package umbilical

// The environment of a master or worker. Both also get Hadoop's HADOOP_TOKEN_FILE_LOCATION and LOCAL_DIRS,
// and start in a directory that holds the job's cache files under their names; a master's holds the staged files too.
const (
	EnvRole   = "BOBBIN_ROLE"   // This holds one of the roles below.
	EnvMaster = "BOBBIN_MASTER" // This gives a worker the master's host:port.
	EnvWorker = "BOBBIN_WORKER" // This gives a worker the id to say in Hello.

	RoleMaster         = "master"
	RoleEmbeddedMaster = "embedded-master"
	RoleWorker         = "worker"

	EnvTokenFile = "HADOOP_TOKEN_FILE_LOCATION"
	EnvLocalDirs = "LOCAL_DIRS" // Map output goes to output/<attempt>/ in one of these comma-separated directories.
)

// The secret keys that the client puts in the job's credentials, and the master passes to workers.
const (
	JobSecret     = "bobbin.job.secret"     // Package jobtls derives the job's TLS key from this.
	ShuffleSecret = "MapReduceShuffleToken" // This signs the shuffle's URLs, so NodeManagers learn it.
	SpillSecret   = "MapReduceEncryptedSpillKey"
)
