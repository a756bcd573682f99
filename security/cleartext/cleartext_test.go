package cleartext

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"testing"
)

var hosts = map[string]string{
	"gpu.example.test":  "192.168.1.9",
	"both.lan":          "2001:db8::9 192.168.1.9",
	"gpubox":            "203.0.113.7", // as by a search domain
	"api.example.test":  "203.0.113.7",
	"proxy.lan":         "10.0.0.2",
	"proxy.public.test": "198.51.100.2",
}

// fakeNetwork resolves names from hosts. Whatever address is dialled, it is
// recorded, and the connection goes to handler on loopback.
func fakeNetwork(t *testing.T, proxy string, handler http.HandlerFunc) (network, *[]string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	dialled := new([]string)
	return network{
		lookUp: func(_ context.Context, _, host string) (found []netip.Addr, _ error) {
			if ip, err := netip.ParseAddr(host); err == nil {
				return []netip.Addr{ip}, nil
			}
			for ip := range strings.FieldsSeq(hosts[host]) {
				found = append(found, netip.MustParseAddr(ip))
			}
			if found == nil {
				return nil, &net.DNSError{Name: host, Err: "no such host"}
			}
			return found, nil
		},
		dial: func(_ context.Context, _, address string) (net.Conn, error) {
			*dialled = append(*dialled, address)
			return net.Dial("tcp", server.Listener.Addr().String())
		},
		proxy: func(*http.Request) (*url.URL, error) {
			if proxy == "" {
				return nil, nil
			}
			return url.Parse(proxy)
		},
	}, dialled
}

func get(n network, address string) error {
	resp, err := (&http.Client{Transport: newGuard(n)}).Get(address)
	if err == nil {
		resp.Body.Close()
	}
	return err
}

func answer(http.ResponseWriter, *http.Request) {}

func TestOnlyPrivateAddressesAreDialled(t *testing.T) {
	for _, tt := range []struct{ host, proxy, dialled, refusal string }{
		{host: "127.0.0.1:8080", dialled: "127.0.0.1:8080"},
		{host: "[::1]", dialled: "[::1]:80"},
		{host: "[fd00::1]", dialled: "[fd00::1]:80"},
		{host: "100.100.1.1", dialled: "100.100.1.1:80"},
		{host: "gpu.example.test", dialled: "192.168.1.9:80"},
		{host: "both.lan", dialled: "192.168.1.9:80"},
		{host: "gpu.example.test", proxy: "http://proxy.lan:3128", dialled: "10.0.0.2:3128"},

		{host: "203.0.113.7", refusal: "203.0.113.7 is outside them; use https"},
		{host: "[::ffff:203.0.113.7]", refusal: "use https"},
		{host: "[2001:db8::1]", refusal: "use https"},
		{host: "api.example.test", refusal: "api.example.test is outside"},
		{host: "gpubox", refusal: "gpubox is outside"},
		{host: "unknown.lan", refusal: "no such host"},
		{host: "api.example.test", proxy: "http://proxy.lan:3128", refusal: "api.example.test is outside"},
		{host: "both.lan", proxy: "http://proxy.lan:3128", refusal: "both.lan is outside"},
		{host: "unknown.lan", proxy: "http://proxy.lan:3128", refusal: "no such host"},
		{host: "192.168.1.9", proxy: "http://proxy.public.test", refusal: "add 192.168.1.9 to NO_PROXY"},
		{host: "192.168.1.9", proxy: "socks5://proxy.public.test", refusal: "the proxy proxy.public.test"},
	} {
		n, dialled := fakeNetwork(t, tt.proxy, answer)
		err := get(n, "http://"+tt.host)
		if strings.Join(*dialled, " ") != tt.dialled || (err == nil) != (tt.refusal == "") || err != nil && !strings.Contains(err.Error(), tt.refusal) {
			t.Errorf("%+v: dialled %q, with the error %v", tt, *dialled, err)
		}
	}
}

func TestRedirectIsJudged(t *testing.T) {
	n, dialled := fakeNetwork(t, "", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "http://api.example.test/", http.StatusTemporaryRedirect)
	})
	if err := get(n, "http://gpu.example.test"); !errors.Is(err, ErrRefused) || !slices.Equal(*dialled, []string{"192.168.1.9:80"}) {
		t.Errorf("dialled %q, with the error %v", *dialled, err)
	}
}

func TestNameThatChangesItsAddress(t *testing.T) {
	n, dialled := fakeNetwork(t, "", answer)
	lookUp, next := n.lookUp, "192.168.1.9"
	n.lookUp = func(ctx context.Context, network, _ string) ([]netip.Addr, error) {
		defer func() { next = "203.0.113.7" }()
		return lookUp(ctx, network, next)
	}
	if err := get(n, "http://gpu.example.test"); !errors.Is(err, ErrRefused) || len(*dialled) > 0 {
		t.Errorf("dialled %q, with the error %v", *dialled, err)
	}
}

func TestHTTPSNeedsNoLookUp(t *testing.T) {
	if err := newGuard(network{}).check(t.Context(), &url.URL{Scheme: "https", Host: "api.example.test"}); err != nil {
		t.Error(err)
	}
}
