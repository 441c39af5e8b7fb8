package main

import (
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/bobbin-mr/bobbin/bobbintest"
)

func TestRowsAreHadoopsWithAnyNumberOfMaps(t *testing.T) {
	const hadoops = 2173251765740 // the checksum of the first 1,000 rows that Hadoop's teragen writes
	for _, maps := range []string{"1", "7"} {
		out := bobbintest.OutputDir(t)
		result := bobbintest.Run(t, teragen, params{1000, out}, "-Dmapreduce.job.maps="+maps)
		parts, _ := filepath.Glob(out + "/part-*")
		var checksum int64
		for _, part := range parts {
			data, err := os.ReadFile(part)
			if err != nil {
				t.Fatal(err)
			}
			for record := range slices.Chunk(data, 100) {
				checksum += int64(crc32.ChecksumIEEE(record))
			}
		}
		counted := result.Counter("org.apache.hadoop.examples.terasort.TeraGen$Counters", "CHECKSUM")
		if checksum != hadoops || counted != hadoops || strconv.Itoa(len(parts)) != maps {
			t.Errorf("%s maps wrote %d files with the checksum %d, and counted %d", maps, len(parts), checksum, counted)
		}
	}
}
