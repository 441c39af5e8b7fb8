// Package tpch has the queries of examples/tpch in SQL, for the tests and benchmarks that compare it with other engines.
//
// DuckDB, Spark and Sail all run the same text. Its joins are in a good order, and queries 13 and 18 aggregate before
// they join, as the example does, so that no engine does more work for want of an optimiser.
package tpch

import (
	"context"
	"embed"
	"fmt"
	"math/big"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/bobbin-mr/bobbin/e2e/pytools"
)

// Queries are the numbers of the queries.
var Queries = []string{"1", "3", "6", "9", "13", "18"}

var (
	//go:embed queries
	statements embed.FS
	//go:embed rows.py
	duckScript string
)

// SQL returns the statement of one of the Queries.
func SQL(query string) string {
	text, err := statements.ReadFile("queries/" + query + ".sql")
	if err != nil {
		panic(err)
	}
	return string(text)
}

var tableName = regexp.MustCompile(`\b(customer|lineitem|nation|orders|part|partsupp|region|supplier)\b`)

// Tables names those that a statement reads, so that an engine need not open the others.
func Tables(statement string) []string {
	return slices.Compact(slices.Sorted(slices.Values(tableName.FindAllString(statement, -1))))
}

// Generate writes a directory of Parquet files for each table, under dir. Scale 1 has six million line items.
func Generate(ctx context.Context, dir, scale string) error {
	_, err := output(pytools.Command(ctx, "tpchgen-cli", "parquet", "-s", scale, "--parts=4", "--output-dir", dir))
	return err
}

// DuckDB prepares a command that runs a statement on the tables under dir. It prints the rows, with tabs between their
// columns, and tells on standard error how long the statement took.
func DuckDB(ctx context.Context, dir, statement string) (*exec.Cmd, error) {
	return pytools.Command(ctx, "python", append([]string{"-c", duckScript, dir, statement}, Tables(statement)...)...)
}

// Answer runs DuckDB and returns its rows.
func Answer(ctx context.Context, dir, statement string) (string, error) {
	return output(DuckDB(ctx, dir, statement))
}

func output(cmd *exec.Cmd, err error) (string, error) {
	if err != nil {
		return "", err
	}
	var stderr strings.Builder
	cmd.Stderr = &stderr
	said, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd.Path, err, &stderr)
	}
	return string(said), nil
}

// Compare returns an error unless two answers have the same rows in the same order, and at least one.
func Compare(got, want string) error {
	gotRows, wantRows := slices.Collect(strings.Lines(got)), slices.Collect(strings.Lines(want))
	if len(gotRows) != len(wantRows) || len(wantRows) == 0 {
		return fmt.Errorf("there are %d rows, and DuckDB has %d:\n%.1000s", len(gotRows), len(wantRows), got)
	}
	cells := func(row string) []string { return strings.Split(strings.TrimSuffix(row, "\n"), "\t") }
	for i := range wantRows {
		if !slices.EqualFunc(cells(gotRows[i]), cells(wantRows[i]), sameCell) {
			return fmt.Errorf("row %d is %q, and DuckDB's is %q", i+1, gotRows[i], wantRows[i])
		}
	}
	return nil
}

// sameCell lets numbers differ by less than a millionth, because engines round or cut an average to six places.
// No sum has more places than that, so sums must be exact.
func sameCell(a, b string) bool {
	x, xIsNumber := new(big.Rat).SetString(a)
	y, yIsNumber := new(big.Rat).SetString(b)
	return a == b || xIsNumber && yIsNumber && x.Abs(x.Sub(x, y)).Cmp(big.NewRat(1, 1e6)) < 0
}
