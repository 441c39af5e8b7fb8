// Nightly turns one day's events into visits: nightly [generic options] EVENTS USERS VISITS DAY
//
// EVENTS has JSON lines, perhaps gzipped, in directories such as dt=2026-03-01/hour=07. An event may be there twice.
// USERS is a Parquet table. VISITS is a Parquet table partitioned by dt, in which the job replaces that day,
// so it is safe to run again. A visit ends when its user has done nothing for half an hour.
package main

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/filter"
	"github.com/bobbin-mr/bobbin/flow"
	"github.com/bobbin-mr/bobbin/jsonio"
	"github.com/bobbin-mr/bobbin/parquetio"
	"github.com/bobbin-mr/bobbin/table"
)

type params struct{ Events, Users, Visits, Day string }

type event struct {
	ID   string    `json:"id"`
	User int64     `json:"user"`
	Time time.Time `json:"time"`
	Page string    `json:"page"`
	Day  string    `json:"dt"`
}

type user struct {
	ID      int64  `parquet:"id"`
	Country string `parquet:"country"`
}

type visit struct {
	User    int64     `parquet:"user"`
	Country *string   `parquet:"country"` // It is NULL for a user who is not in the table.
	Start   time.Time `parquet:"start"`
	End     time.Time `parquet:"end"`
	Landing string    `parquet:"landing"`
	Events  int64     `parquet:"events"`
	Day     string    `parquet:"dt"`
}

var nightly = bobbin.Define("nightly", func(j *bobbin.Job, p params) error {
	events := flow.Read(j, table.Input(jsonio.InputWhere[event](filter.Equal("dt", p.Day), p.Events))).Distinct()
	byUser := flow.By(events, func(e event) int64 { return e.User }).Sorted(flow.Asc(func(e event) time.Time { return e.Time }))
	visits := flow.LeftJoin(
		flow.By(flow.Groups(byUser, cutIntoVisits), func(v visit) int64 { return v.User }),
		flow.By(flow.Read(j, parquetio.Input[user](p.Users)), func(u user) int64 { return u.ID }),
		func(v visit, u *user) visit {
			if u != nil {
				v.Country = &u.Country
			}
			return v
		})
	visits.Write(table.Output(parquetio.Output[visit](p.Visits).ReplacePartitions(), "dt"))
	return nil
})

func cutIntoVisits(user int64, events iter.Seq[event], emit func(visit)) {
	var v visit
	for e := range events {
		at := e.Time.Truncate(time.Microsecond) // Parquet's timestamps are no finer.
		if v.Events > 0 && at.Sub(v.End) > 30*time.Minute {
			emit(v)
			v.Events = 0
		}
		if v.Events == 0 {
			v = visit{User: user, Start: at, Landing: e.Page, Day: e.Day}
		}
		v.End, v.Events = at, v.Events+1
	}
	emit(v)
}

func main() {
	bobbin.Main(func(ctx context.Context, c *bobbin.Client, args []string) error {
		if len(args) != 4 {
			return errors.New("usage: nightly [-D name=value]... EVENTS USERS VISITS DAY")
		}
		return nightly.RunOrDetach(ctx, c, params{args[0], args[1], args[2], args[3]})
	})
}
