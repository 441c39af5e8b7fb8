package staging

import (
	"net/url"

	"github.com/bobbin-mr/bobbin/internal/conf"
	"github.com/bobbin-mr/bobbin/internal/fs"
	"github.com/bobbin-mr/bobbin/ipc"
	"github.com/bobbin-mr/bobbin/yarnrpc"
)

// Launch tells YARN to run the staged binary, which must be among the resources. The caller adds the environment.
func Launch(c *conf.Conf, resources []Resource, credentials ipc.Credentials) yarnrpc.Launch {
	files := map[string]yarnrpc.LocalResource{}
	for _, r := range resources {
		scheme, authority, path := fs.Split(r.Path)
		files[r.Name] = yarnrpc.LocalResource{
			URL: url.URL{Scheme: scheme, Host: authority, Path: path}, Size: r.Size, ModTime: r.ModTime, Archive: r.Archive,
		}
	}
	return yarnrpc.Launch{
		Command:     []string{"exec", "./" + BinaryFile, "1><LOG_DIR>/stdout", "2><LOG_DIR>/stderr"},
		Files:       files,
		Credentials: credentials,
		ViewACL:     c.Get("mapreduce.job.acl-view-job", ""),
		ModifyACL:   c.Get("mapreduce.job.acl-modify-job", ""),
	}
}
