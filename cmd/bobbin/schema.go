package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/bobbin-mr/bobbin/cmd/bobbin/internal/rows"
	"github.com/bobbin-mr/bobbin/internal/format"
	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

const schemaHelp = `usage: bobbin schema FILE

Prints a Go struct that reads a Parquet, ORC or Avro file. For a directory or a glob,
it takes the last file by name, which in a partitioned table is usually the newest.
With no scheme, FILE is in the default file system.
`

func schemaCommand(args []string) error {
	generic, operands, err := parseAnywhere(flag.NewFlagSet("schema", flag.ContinueOnError), schemaHelp, args, 1, 1)
	if err != nil {
		return err
	}
	options, _, err := conf.ParseGeneric(generic)
	if err != nil {
		return err
	}
	p, err := newFilePrinter(options)
	if err != nil {
		return err
	}
	defer p.files.Close()
	ctx := context.Background()
	matches, err := format.Glob(ctx, p.files, operands[0])
	if err != nil {
		return err
	}
	path, err := lastFile(ctx, p.files, matches, 0)
	if err != nil {
		return err
	} else if path == "" {
		return fmt.Errorf("%s has no file with any bytes in it", operands[0])
	}
	if err := p.printSchema(ctx, path); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// deepestTable stops a search that has met a cycle of links.
const deepestTable = 32

// lastFile passes over empty files and those that a job would not read. It returns "" if no file is left.
func lastFile(ctx context.Context, files *fs.FS, entries []fs.Info, depth int) (path string, err error) {
	slices.SortFunc(entries, func(a, b fs.Info) int { return strings.Compare(b.Path, a.Path) })
	for _, entry := range entries {
		switch name := fs.Base(entry.Path); {
		case depth > 0 && fs.IsHidden(name), depth > deepestTable:
		case entry.IsDir:
			inside, err := files.List(ctx, entry.Path)
			if err != nil {
				return "", err
			}
			if path, err = lastFile(ctx, files, inside, depth+1); path != "" || err != nil {
				return path, err
			}
		case entry.Size > 0:
			return entry.Path, nil
		}
	}
	return "", nil
}

func (p *filePrinter) printSchema(ctx context.Context, path string) (err error) {
	source, err := p.files.Open(ctx, path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, source.Close()) }()
	file, err := rows.Open(source, int64(p.limit))
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := file.Struct(path)
	if err == nil {
		_, err = os.Stdout.Write(text)
	}
	return err
}
