//go:build !linux

package main

import (
	"errors"
	"os/exec"
)

func measureHere(*exec.Cmd) (measurement, error) { return measurement{}, errors.ErrUnsupported }
