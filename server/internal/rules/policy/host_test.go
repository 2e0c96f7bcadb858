package policy

import (
	"slices"
	"testing"
)

func TestRulesCoverOnlyTheirHostsAndPorts(t *testing.T) {
	rules := []string{"Example.com", "*.corp.test", "db.test:5432", "127.0.0.1:8080", "[2001:db8::1]:443"}
	for _, c := range []struct {
		host, port string
		covered    bool
	}{
		{"EXAMPLE.com.", "443", true}, {"example.com", "80", true}, {"example.com", "22", false}, {"www.example.com", "443", false},
		{"example.com.evil.test", "443", false}, {"a.b.corp.test", "443", true}, {"corp.test", "443", false}, {"evilcorp.test", "443", false},
		{"db.test", "5432", true}, {"db.test", "443", false}, {"::1", "8080", true}, {"localhost", "8081", false},
		{"2001:db8::1", "443", true}, {"2", "443", false},
	} {
		if _, covered := MatchHost(rules, Address(c.host, c.port)); covered != c.covered {
			t.Errorf("%s, port %s: covered is %v", c.host, c.port, covered)
		}
	}
}

func TestRuleThatCouldNeverMatchIsRefused(t *testing.T) {
	for _, rule := range []string{"", "https://example.com", "example.com/path", "localhost", "a b", "*example.com", "example.com:port"} {
		if CheckHost(rule) == "" {
			t.Errorf("%q was taken", rule)
		}
	}
	for _, rule := range slices.Concat(Registries, []string{"*", "*.example.com:8443", "localhost:5432", "[::1]:5432"}) {
		if problem := CheckHost(rule); problem != "" {
			t.Error(problem)
		}
	}
}

func TestCommandCannotMakeARuleOfItsHost(t *testing.T) {
	for _, host := range []string{"*.example.com", "*", "a\nb", "a/b", "exämple.com", ""} {
		if IsHost(Address(host, "443")) {
			t.Errorf("%q passes for a host", host)
		}
	}
}

func TestAddressesAreFoundInSettings(t *testing.T) {
	got := AddressesIn(`url = "https://me:pw@Gateway.test/v1", sparse+http://127.0.0.1:8081/ postgres://db:5433/x mysql://db/x direct`)
	if want := []string{"gateway.test:443", "localhost:8081", "db:5433"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
