package main

import (
	"flag"
	"fmt"
	"runtime"
	"runtime/debug"
)

const versionHelp = `usage: bobbin version [--json]

Prints the version of this command, and the Go release and platform that it was built for.
`

func versionCommand(args []string) error {
	flags := flag.NewFlagSet("version", flag.ContinueOnError)
	asJSON := flags.Bool("json", false, "print a JSON object")
	if err := parseFlags(flags, versionHelp, args); err != nil {
		return err
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("%q is one argument too many", flags.Arg(0))
	}
	version, platform := "(devel)", runtime.GOOS+"/"+runtime.GOARCH
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		version = build.Main.Version
	}
	if *asJSON {
		return printJSON(map[string]string{"version": version, "go": runtime.Version(), "platform": platform})
	}
	_, err := fmt.Println("bobbin", version, runtime.Version(), platform)
	return err
}
