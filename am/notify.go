package am

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/bobbin-mr/bobbin/internal/job/plan"
)

// notifyGrace is how long the job's client is kept waiting so that it can be told of a failed notification.
const notifyGrace = 2 * time.Second

// notify calls the job's end-notification URL, and returns a function that waits for the rest of the tries.
func (m *master) notify() (wait func()) {
	n, j, done := m.job.settings.Notification, m.status.Job(), make(chan struct{})
	if n.URL == "" || m.job.Session {
		return func() {}
	}
	go func() {
		defer close(done)
		for try := 1; try <= n.Tries; try++ {
			err := get(n, n.Target(j.ID.String(), j.State.String()))
			if err == nil {
				return
			}
			m.notice(fmt.Sprintf("the job-end notification (%s) failed, at try %d of %d: %v", plan.NotificationURL, try, n.Tries, err))
			if try < n.Tries {
				time.Sleep(n.Pause)
			}
		}
	}()
	select {
	case <-done:
	case <-time.After(notifyGrace):
	}
	return func() { <-done }
}

// get keeps the URL, which may hold a secret, out of its errors.
func get(n plan.Notification, target string) error {
	client := http.Client{Timeout: n.Timeout, Transport: &http.Transport{Proxy: http.ProxyURL(n.Proxy), DisableKeepAlives: true}}
	response, err := client.Get(target)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	} else if err != nil {
		return err
	}
	_ = response.Body.Close()
	if response.StatusCode/100 != 2 {
		return errors.New("the server answered " + response.Status)
	}
	return nil
}
