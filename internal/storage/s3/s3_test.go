package s3

import (
	"testing"

	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
)

// The tests that send requests are in e2e/s3.

func TestPartsKeepToS3sLimitsAndReachItsLargestObject(t *testing.T) {
	for _, first := range []int64{minPartSize, 64 << 20, maxPartSize} {
		total := int64(0)
		for i := range maxParts {
			size := partSize(first, i)
			if total += size; size < minPartSize || size > maxPartSize {
				t.Fatalf("part %d has %d bytes", i, size)
			}
		}
		if total < 5e12 {
			t.Errorf("parts that start at %d bytes add up to %d", first, total)
		}
	}
}

func TestEndpointAndRegionAreReadAsHadoopReadsThem(t *testing.T) {
	for given, want := range map[string][2]string{
		"":                               {"", ""},
		"s3.amazonaws.com":               {"", ""},
		"store.example.com:9000":         {"https://store.example.com:9000", ""},
		" http://store.example.com ":     {"http://store.example.com", ""},
		"s3.eu-west-1.amazonaws.com":     {"https://s3.eu-west-1.amazonaws.com", "eu-west-1"},
		"s3-us-gov-west-1.amazonaws.com": {"https://s3-us-gov-west-1.amazonaws.com", "us-gov-west-1"},
		"s3.cn-north-1.amazonaws.com.cn": {"https://s3.cn-north-1.amazonaws.com.cn", "cn-north-1"},

		"bucket.vpce-1a-2b.s3.us-west-2.vpce.amazonaws.com": {"https://bucket.vpce-1a-2b.s3.us-west-2.vpce.amazonaws.com", "us-west-2"},
	} {
		c := conf.New()
		c.Set("fs.s3a.endpoint", "other.example.com")
		c.Set("fs.s3a.bucket.my.logs.endpoint", given)
		if s, err := readSettings(c, "my.logs"); err != nil || [2]string{s.endpoint, s.region} != want {
			t.Errorf("%q gives %q and %q, %v", given, s.endpoint, s.region, err)
		}
	}
}
