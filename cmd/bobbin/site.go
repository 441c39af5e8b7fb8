package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"unicode"

	"github.com/bobbin-mr/bobbin/internal/client/console"
	"github.com/bobbin-mr/bobbin/internal/client/submit"
	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/login"
)

const genericHelp = `
The cluster is the one that HADOOP_CONF_DIR describes. -D NAME=VALUE, -conf FILE, -fs URI and -jt HOST:PORT change its settings.
`

// parseAnywhere takes Hadoop's generic options and the command's flags from anywhere among the operands,
// of which there must be between least and most.
func parseAnywhere(flags *flag.FlagSet, help string, args []string, least, most int) (generic, operands []string, err error) {
	var own []string
	for len(args) > 0 {
		_, rest, err := conf.ParseGeneric(args)
		if err != nil {
			return nil, nil, err
		}
		next := min(1, len(rest))
		generic, own, args = append(generic, args[:len(args)-len(rest)]...), append(own, rest[:next]...), rest[next:]
	}
	for {
		if err := parseFlags(flags, help+genericHelp, own); err != nil {
			return nil, nil, err
		}
		if flags.NArg() == 0 {
			break
		}
		operands, own = append(operands, flags.Arg(0)), flags.Args()[1:]
	}
	if len(operands) < least || len(operands) > most {
		usage, _, _ := strings.Cut(help, "\n")
		fmt.Fprintf(os.Stderr, "%s\n\"bobbin help %s\" says more.\n", usage, flags.Name())
		return nil, nil, badUsage
	}
	return generic, operands, nil
}

func connect(generic []string) (*submit.Cluster, error) {
	options, _, err := conf.ParseGeneric(generic)
	if err != nil {
		return nil, err
	}
	c, err := conf.Load(conf.Dir())
	if err == nil {
		err = options.Apply(c)
	}
	if err != nil {
		return nil, err
	}
	user, err := login.Current(c)
	if err != nil {
		return nil, err
	}
	return submit.NewCluster(c, user, console.New(os.Stderr))
}

func printJSON(v any) error {
	out := json.NewEncoder(os.Stdout)
	out.SetIndent("", "  ")
	out.SetEscapeHTML(false)
	return out.Encode(v)
}

// printable keeps other people's text from steering the terminal, or breaking a table.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
