package hub

import (
	"net/http"

	"roster/security/cleartext"
)

// signer adds a Repo's token to requests for the hub itself, and to no others.
// A header set on the first request would follow redirects to any subdomain or
// port, where the stores of large files are.
type signer struct{ repo *Repo }

func (s signer) RoundTrip(request *http.Request) (*http.Response, error) {
	hub := s.repo.endpoint
	if s.repo.Token == "" || request.URL.Scheme != hub.Scheme || request.URL.Host != hub.Host {
		return http.DefaultTransport.RoundTrip(request)
	}
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+s.repo.Token)
	return cleartext.Transport().RoundTrip(request)
}
