package yarnsite

import (
	"net/url"

	"github.com/bobbin-mr/bobbin/internal/conf"
)

// WebScheme is that of YARN's own pages.
func WebScheme(c *conf.Conf) string {
	if c.Reader().String("yarn.http.policy", "") == "HTTPS_ONLY" {
		return "https"
	}
	return "http"
}

// WebProxies returns the root of YARN's web proxy, or of each one that may be active.
func WebProxies(c *conf.Conf) (roots []url.URL, err error) {
	r, scheme := c.Reader(), WebScheme(c)
	if address := r.String("yarn.web-proxy.address", ""); address != "" {
		return []url.URL{{Scheme: scheme, Host: address}}, r.Err()
	}
	web := endpoint{prefix + "webapp.address", 8088}
	if scheme == "https" {
		web = endpoint{prefix + "webapp.https.address", 8090}
	}
	if !r.Bool(prefix+"ha.enabled", false) {
		return []url.URL{{Scheme: scheme, Host: web.address(c, r, "")}}, r.Err()
	}
	for _, id := range r.List(prefix + "ha.rm-ids") {
		roots = append(roots, url.URL{Scheme: scheme, Host: web.address(c, r, "."+id)})
	}
	return roots, r.Err()
}
