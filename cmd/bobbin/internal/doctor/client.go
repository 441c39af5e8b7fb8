package doctor

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/bobbin-mr/bobbin/internal/client/submit"
	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/login"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

func (d *doctor) loadSettings() (err error) {
	generic := conf.Generic{ConfFiles: d.options.ConfFiles}
	for name, value := range d.options.Settings {
		generic.Settings = append(generic.Settings, conf.Setting{Key: name, Value: value})
	}
	if d.conf, err = conf.Load(conf.Dir()); err == nil {
		err = generic.Apply(d.conf)
	}
	return err
}

func (d *doctor) configuration(context.Context) Result {
	dir, err := conf.Dir(), d.loadSettings()
	if err != nil {
		return failed(err, "Point HADOOP_CONF_DIR at a sound copy of the cluster's *-site.xml files.")
	}
	if d.settings, err = submit.CheckSettings(d.conf); err != nil {
		return failed(err, "Change or remove that setting.")
	}
	if framework := d.conf.Reader().String("mapreduce.framework.name", ""); !strings.EqualFold(framework, "yarn") {
		return failed(fmt.Sprintf("mapreduce.framework.name is %q, from %s, so jobs run on this machine and not on a cluster",
			framework, d.conf.Source("mapreduce.framework.name")),
			"Point HADOOP_CONF_DIR at the cluster's *-site.xml files, and set mapreduce.framework.name=yarn in mapred-site.xml.")
	}
	if misspelt := d.conf.Misspelt(); misspelt != nil {
		return warning(strings.Join(misspelt, "\n"), "Correct the name.")
	}
	return ok("%s", cmp.Or(dir, "from the command line"))
}

func (d *doctor) login(context.Context) Result {
	var err error
	if d.user, err = login.Current(d.conf); err == nil {
		d.name, err = d.user.Name()
	}
	switch {
	case err != nil && d.user != nil && d.user.Secure():
		return failed(err, "Run kinit, or set bobbin.kerberos.principal and bobbin.kerberos.keytab.")
	case err != nil:
		return failed(err, "Correct that setting or variable.")
	case d.user.Secure():
		return ok("%s, by Kerberos, with %s", d.name, d.conf.Get("hadoop.rpc.protection", ""))
	}
	return ok("%s, without Kerberos", d.name)
}

func (d *doctor) fileSystem(ctx context.Context) Result {
	d.fs = fs.New(d.conf, d.user)
	root, err := d.fs.Stat(ctx, "/")
	if err != nil {
		return failed(err, "Check fs.defaultFS, that the NameNode runs, that this machine may reach its port, "+
			"and under Kerberos that klist shows a ticket in date.")
	}
	if strings.HasPrefix(root.Path, "file:") {
		return warning("fs.defaultFS is the local file system",
			"Unless every node mounts the same directories, set it to the cluster's hdfs:// address.")
	}
	return ok("%s", root.Path)
}

const (
	probeLine  = "to be or not to be\n"
	probeWords = 4 // The input has this many different words.
)

func (d *doctor) staging(ctx context.Context) Result {
	root, err := submit.StagingRoot(ctx, d.conf, d.fs, d.name)
	if err != nil {
		return failed(err, "Have an administrator give you that directory, or set yarn.app.mapreduce.am.staging-dir=/user.")
	}
	d.scratch = fs.Join(root, "doctor-"+rand.Text())
	file := fs.Join(d.scratch, "in")
	var back []byte
	if err = d.fs.WriteFile(ctx, file, []byte(probeLine), fs.CreateOptions{}); err == nil {
		back, err = d.fs.ReadFile(ctx, file)
	}
	if err == nil && string(back) != probeLine {
		err = errors.New(file + " did not come back as it was written")
	}
	if err != nil {
		return failed(err, "Check your quota, that HDFS is out of safe mode, "+
			"and that this machine may reach the DataNodes (see dfs.client.use.datanode.hostname).")
	}
	return ok("%s, written and read", root)
}
