// Package cleartext keeps a request that carries a secret from travelling
// unencrypted beyond this machine and private networks.
//
// It judges addresses and not names, since any name can lead anywhere. A request
// over https is always let through.
package cleartext

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"sync"
	"time"
)

// dialTimeout is for each of a host's addresses, all of which are near.
const dialTimeout = 10 * time.Second

// ErrRefused matches the error of a request that was not sent.
var ErrRefused = errors.New("a key is not sent unencrypted outside this machine and private networks")

// IsPrivate reports whether ip is of this machine or of a private network.
func IsPrivate(ip netip.Addr) bool {
	ip = ip.Unmap()
	shared := netip.MustParsePrefix("100.64.0.0/10") // Tailscale's addresses
	return ip.IsLoopback() || ip.IsPrivate() || ip.IsLinkLocalUnicast() || ip.IsUnspecified() || shared.Contains(ip)
}

// Transport returns the transport for requests that carry a secret. It honours the
// proxy variables, and judges each request, so each step of a redirect too.
func Transport() http.RoundTripper { return system() }

// Check returns the error with which [Transport] would refuse a request to u. It
// may look names up, and connects to nothing.
func Check(ctx context.Context, u *url.URL) error { return system().check(ctx, u) }

var system = sync.OnceValue(func() *guard {
	dialer := net.Dialer{Timeout: dialTimeout}
	return newGuard(network{lookUp: net.DefaultResolver.LookupNetIP, dial: dialer.DialContext, proxy: http.ProxyFromEnvironment})
})

// A network is what a guard uses of the system.
type network struct {
	lookUp func(ctx context.Context, network, host string) ([]netip.Addr, error)
	dial   func(ctx context.Context, network, address string) (net.Conn, error)
	proxy  func(*http.Request) (*url.URL, error)
}

type guard struct {
	network
	plain *http.Transport // connects only to private addresses
}

func newGuard(n network) *guard {
	g := &guard{network: n, plain: http.DefaultTransport.(*http.Transport).Clone()}
	g.plain.Proxy, g.plain.DialContext = n.proxy, g.dialPrivate
	return g
}

func (g *guard) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme == "https" {
		return http.DefaultTransport.RoundTrip(req)
	}
	if err := g.check(req.Context(), req.URL); err != nil {
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, err
	}
	return g.plain.RoundTrip(req)
}

func (g *guard) check(ctx context.Context, u *url.URL) error {
	if u.Scheme == "https" {
		return nil
	}
	proxy, err := g.proxy(&http.Request{URL: u})
	if err != nil {
		return err
	}
	// A machine on a home network often has a public IPv6 address too. A direct
	// connection leaves that aside, but a proxy makes its own choice.
	private, all, err := g.privateAddresses(ctx, u.Hostname())
	switch {
	case err != nil:
		return err
	case len(private) == 0, proxy != nil && !all:
		return fmt.Errorf("%w, and %s is outside them; use https", ErrRefused, u.Hostname())
	case proxy == nil:
		return nil
	}
	if private, _, err = g.privateAddresses(ctx, proxy.Hostname()); err == nil && len(private) == 0 {
		return fmt.Errorf("%w, and the proxy %s is outside them; use https, or add %s to NO_PROXY", ErrRefused, proxy.Hostname(), u.Hostname())
	}
	return err
}

// privateAddresses returns those of host's addresses that are private, and whether all are.
func (g *guard) privateAddresses(ctx context.Context, host string) (private []netip.Addr, all bool, err error) {
	found, err := g.lookUp(ctx, "ip", host)
	if err != nil {
		return nil, false, &net.OpError{Op: "dial", Net: "tcp", Err: err}
	}
	private = slices.DeleteFunc(slices.Clone(found), func(ip netip.Addr) bool { return !IsPrivate(ip) })
	return private, len(private) == len(found), nil
}

// dialPrivate connects to an address that it has itself judged, since a name may
// give another answer each time it is looked up.
func (g *guard) dialPrivate(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	private, _, failure := g.privateAddresses(ctx, host)
	for _, ip := range private {
		conn, err := g.dial(ctx, network, net.JoinHostPort(ip.Unmap().String(), port))
		if err == nil {
			return conn, nil
		}
		failure = cmp.Or(failure, err)
	}
	return nil, cmp.Or(failure, fmt.Errorf("%w, and %s is outside them; use https", ErrRefused, host))
}
