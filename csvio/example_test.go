package csvio_test

import (
	"context"
	"fmt"
	"log"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/csvio"
)

// An input is usually given to [bobbin.Map]. Here the client reads it.
func ExampleInput() {
	type sale struct {
		Shop  string  `csv:"shop"`
		Price float64 `csv:"price,omitempty"`
	}
	ctx := context.Background()
	c, err := bobbin.NewClient(ctx, bobbin.Options{ConfDir: "testdata"}) // with no site files, paths are local
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	err = bobbin.Read(ctx, c, csvio.Input[sale](csvio.Options{}, "testdata/sales.csv"), func(_ struct{}, s sale) bool {
		fmt.Println(s.Shop, s.Price)
		return true
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// Leeds 2.5
	// York 0
}
