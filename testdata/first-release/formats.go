package main

import (
	"encoding/json"
	"fmt"
	"iter"
	"math"
	"time"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/avroio"
	"github.com/bobbin-mr/bobbin/csvio"
	"github.com/bobbin-mr/bobbin/jsonio"
	"github.com/bobbin-mr/bobbin/parquetio"
	"github.com/bobbin-mr/bobbin/sqlio"
)

type sale struct {
	Shop  string   `csv:"shop" json:"shop" avro:"shop" parquet:"shop"`
	Price *float64 `csv:"price" json:"price" avro:"price" parquet:"price"`
}

func asJSON[T any](_ struct{}, row T) string { return string(must(json.Marshal(row))) }

func (p program) formats() {
	must(toAvro.Run(p.ctx, p.c, paths{"in/sales.csv", p.out + "/avro"}))
	p.run(toJSON, p.out+"/avro")
	p.run(toCSV, "in/sales.json")
	type receipt struct {
		Shop  string    `parquet:"shop"`
		Price *float64  `parquet:"price"`
		Cost  int64     `parquet:"cost,decimal(2:12)"`
		Paid  time.Time `parquet:"paid"`
		Tags  []string  `parquet:"tags,list"`
	}
	show(p, "parquet", parquetio.Input[receipt]("in/sales.parquet"), asJSON)
	show(p, "fixed", bobbin.FixedLength(3, "in/stop.txt"),
		func(at int64, record []byte) string { return fmt.Sprintf("%d %q", at, record) })
}

var (
	toAvro = bobbin.Define("avro", func(j *bobbin.Job, p paths) error {
		bobbin.MapOnly(j, csvio.Input[sale](csvio.Options{}, p.In), avroio.Output[sale](p.Out), nil)
		return nil
	})
	toJSON = bobbin.Define("json", func(j *bobbin.Job, p paths) error {
		bobbin.MapOnly(j, avroio.Input[sale](p.In), jsonio.Output[sale](p.Out), nil)
		return nil
	})
	toCSV = bobbin.Define("csv", func(j *bobbin.Job, p paths) error {
		bobbin.MapOnly(j, jsonio.Input[sale](p.In), csvio.Output[sale](p.Out, csvio.Options{Separator: ';'}), nil)
		return nil
	})

	// This one needs a database, so it is only built.
	_ = bobbin.Define("database", func(j *bobbin.Job, db sqlio.Database) error {
		bobbin.MapOnly(j, sqlio.Input[sale](db, sqlio.Source{Table: "sales", SplitBy: "id"}), sqlio.Output[sale](db, "copies"), nil)
		return nil
	})
)

// everything has each kind of field that a Struct may have.
type everything struct {
	Bool    bool
	Small   int8
	Short   int16 `bobbin:"desc"`
	Medium  int32
	Int     int
	Large   int64
	Byte    uint8
	Count   uint64
	Single  float32
	Double  float64 `bobbin:"desc"`
	Text    string
	Back    string `bobbin:"desc"`
	Bytes   []byte
	Time    time.Time
	Pointer *int32
	Array   [2]uint16
	Raw     [3]byte
	Clicks  []click
	Nested  struct{ Lists [][]string }
	hidden  uint32
	Cache   map[int]int `bobbin:"-"`
}

func samples() []everything {
	minusOne := int32(-1)
	return []everything{
		{},
		{true, math.MinInt8, math.MinInt16, math.MinInt32, -1, math.MinInt64, 255, math.MaxUint64, -1.5, math.Inf(-1),
			"a\x00\xff", "é\x00", []byte{0, 1, 255}, time.Unix(-1, 999), &minusOne, [2]uint16{1, 65535}, [3]byte{0, 1, 2},
			[]click{{"ann", time.Unix(1e9, 5), "/"}, {}}, struct{ Lists [][]string }{[][]string{{"", "x"}, nil, {"y"}}},
			7, map[int]int{1: 1}},
		{Small: math.MaxInt8, Short: math.MaxInt16, Int: math.MaxInt, Large: math.MaxInt64, Single: math.MaxFloat32,
			Double: math.NaN(), Time: time.Date(9999, 12, 31, 23, 59, 59, 0, time.FixedZone("", 3600)), Pointer: new(int32)},
	}
}

// store takes the kind of compression in place of an input.
var store = bobbin.Define("store", func(j *bobbin.Job, p paths) error {
	j.Set("mapreduce.output.fileoutputformat.compress", fmt.Sprint(p.In != "NONE"))
	j.Set("mapreduce.output.fileoutputformat.compress.type", p.In)
	out := bobbin.SequenceFileOutput(p.Out, bobbin.Struct[click](), bobbin.Struct[everything]())
	once := bobbin.WholeFiles("in/stop.txt")
	bobbin.MapOnly(j, once, out, func(_ *bobbin.Task, _ iter.Seq2[string, []byte], emit func(click, everything)) error {
		for i, sample := range samples() {
			emit(click{"ann", time.Unix(int64(i), 0), "/home"}, sample)
		}
		return nil
	})
	return nil
})

// open reads SequenceFiles in a job, where sequenceFiles reads them in the client.
var open = bobbin.Define("open", func(j *bobbin.Job, p paths) error {
	keys, values := bobbin.Struct[click](), bobbin.Struct[everything]()
	s := bobbin.NewShuffle(j, keys, values)
	bobbin.Map(s, bobbin.SequenceFiles(keys, values, p.In), nil)
	bobbin.Reduce(s, bobbin.TextOutput(p.Out, keys, bobbin.Null),
		func(_ *bobbin.Task, groups bobbin.Groups[click, everything], emit func(click, struct{})) error {
			for key, group := range groups {
				for value := range group.All() {
					emit(click{key.User, key.Time, fmt.Sprint(value.Large)}, struct{}{})
				}
			}
			return nil
		})
	return nil
})

func (p program) sequenceFiles() {
	describe := func(key click, value everything) string {
		pointed := "nil"
		if value.Pointer != nil {
			pointed, value.Pointer = fmt.Sprint(*value.Pointer), nil
		}
		return fmt.Sprintf("%+q", fmt.Sprintf("%+v %+v points to %s", key, value, pointed))
	}
	for _, kind := range []string{"NONE", "RECORD", "BLOCK"} {
		must(store.Run(p.ctx, p.c, paths{kind, p.out + "/stored/" + kind}))
	}
	keys, values := bobbin.Struct[click](), bobbin.Struct[everything]()
	show(p, "written now", bobbin.SequenceFiles(keys, values, p.out+"/stored/*"), describe)
	show(p, "their bytes", bobbin.SequenceFilesAsText(p.out+"/stored/NONE"),
		func(k, v []byte) string { return fmt.Sprintf("%s\t%s", k, v) })
	show(p, "written by the first release", bobbin.SequenceFiles(keys, values, "stored/*"), describe)
	p.run(open, "stored/*")
}
