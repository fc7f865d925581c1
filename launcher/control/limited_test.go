package control_test

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/launcher"
)

// label gives a value one of everything, and each text its own path, such as "@.Watches.Name".
func label(v reflect.Value, path string) {
	switch {
	case !v.CanSet():
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		label(v.Elem(), path)
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		label(v.Index(0), path)
	case v.Kind() == reflect.Struct:
		for field, value := range v.Fields() {
			label(value, path+"."+field.Name)
		}
	case v.Kind() == reflect.String:
		v.SetString(path)
	case v.CanInt(), v.CanUint(), v.CanFloat():
		v.Set(reflect.ValueOf(1).Convert(v.Type()))
	}
}

func TestWithoutTheTokenEveryFigureIsShown(t *testing.T) {
	t.Parallel()
	var status launcher.Status
	label(reflect.ValueOf(&status).Elem(), "@")
	_, text := serve(t, posed{status: status}, "").send("GET /status", nil, "")
	if lost := regexp.MustCompile(`"\w+":0`).FindAllString(text, -1); len(lost) > 0 || !strings.Contains(text, `"limited":true`) {
		t.Errorf("%v in %s", lost, text)
	}
}

func TestWithoutTheTokenNoRouteGivesAReasonOrContent(t *testing.T) {
	t.Parallel()
	var status launcher.Status
	label(reflect.ValueOf(&status).Elem(), "@")
	s := serve(t, posed{status: status}, "")
	s.SetReload(func() error { return errors.New("@.Reload") })
	_ = s.Reload()
	open := strings.Fields("Name State Partitions.Topic Failures.Outcome ErrorTopics CatchUp.Set CatchUp.Active Tables.Name Folder.Pattern Schedule.Expression Schedule.Zone Services.Name")
	for _, with := range []headers{nil, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer "}} {
		for _, route := range []string{"/", "/status", "/history", "/metrics", "/healthz"} {
			code, text := s.send("GET "+route, with, "")
			if code != http.StatusOK || strings.Contains(text+s.log.String(), s.token) {
				t.Errorf("%s: %d, or it shows the token", route, code)
			}
			for _, path := range regexp.MustCompile(`@\.[A-Za-z.]+`).FindAllString(text, -1) {
				if !slices.Contains(open, strings.TrimPrefix(path, "@.Watches.")) {
					t.Errorf("%s shows %s", route, path)
				}
			}
		}
		s.refusesAllButLooks(with)
	}
	if text := s.ok("GET /status"); !strings.Contains(text, "@.Watches.Failures.Reason") || strings.Contains(text, `"limited"`) {
		t.Errorf("with the token: %s", text)
	}
}

func (s *site) refusesAllButLooks(with headers) {
	s.t.Helper()
	for _, line := range []string{
		"POST /pause", "POST /resume", "GET /message", "POST /retry", "POST /skip?discard=true",
		"POST /reload", "POST /run-now", "GET /errors", "GET /errors/message", "POST /replay",
	} {
		if code, text := s.send(line, with, ""); code != http.StatusUnauthorized {
			s.t.Errorf("%s with %v: %d %s", line, with, code, text)
		}
	}
}

// useHome is for a test that is not parallel.
func useHome(t *testing.T, home string) {
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "LocalAppData"} {
		t.Setenv(name, home)
	}
}

func (s *site) tokenFile() string {
	s.t.Helper()
	found := regexp.MustCompile(`token_file=(\S+)`).FindStringSubmatch(s.log.String())
	if found == nil {
		s.t.Fatalf("the log names no file: %s", s.log)
	}
	return found[1]
}

func TestEachLauncherKeepsItsOwnTokenInAPrivateFile(t *testing.T) {
	useHome(t, t.TempDir())
	first, second := serve(t, posed{}, ""), serve(t, posed{}, "")
	for _, s := range []*site{first, second} {
		text, err := os.ReadFile(s.tokenFile())
		must(t, err)
		info, err := os.Stat(s.tokenFile())
		must(t, err)
		if strings.TrimSpace(string(text)) != s.token || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("the file has the mode %v, or another token", info.Mode())
		}
	}
	first.refusesAllButLooks(headers{"Authorization": "Bearer " + second.token})
	must(t, first.SetToken(""))
	first.ok("POST /pause") // a reload has kept it

	must(t, first.SetToken(token))
	first.refusesAllButLooks(headers{"Authorization": "Bearer " + first.token})
	second.Close()
	if left, err := os.ReadDir(filepath.Dir(first.tokenFile())); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

func TestIfTheTokenCannotBeStoredNobodyHasIt(t *testing.T) {
	home := filepath.Join(t.TempDir(), "a-file")
	must(t, os.WriteFile(home, nil, 0o600))
	useHome(t, home)
	s := serve(t, posed{}, "")
	if log := s.log.String(); s.OwnToken() != "" || !strings.Contains(log, "cannot store the launcher's token") || !strings.Contains(log, "a-file") {
		t.Errorf("the log: %s", log)
	}
	for _, with := range []headers{nil, {"Authorization": "Bearer"}, {"Authorization": "Bearer x"}} {
		s.refusesAllButLooks(with)
		if _, text := s.send("GET /status", with, ""); !strings.Contains(text, `"limited":true`) {
			t.Errorf("the status with %v: %s", with, text)
		}
	}
}

func TestThePageShowsFiguresToAllAndTheRestAfterSigningIn(t *testing.T) {
	broker := kafkatest.Real(t)
	t.Parallel()
	good, bad := broker.Topic(t, 3), broker.Topic(t, 2)
	broker.Produce(t, kafkatest.Records(good, "a", "b", "c")...)
	broker.Produce(t, kafkatest.Records(bad, "a", "bad card 4111", "c")...)
	s := serve(t, launch(t, watchOn(t, "shipping", broker, good, ""), watchOn(t, "billing", broker, bad, "")), "")
	b := browseTo(t, "http://"+s.Addr())
	isLimited := func() {
		t.Helper()
		b.await("#limited", "status --link")
		b.await("#watch-billing .cause", "hidden without the token")
		if strings.Contains(evaluate[string](b, "document.body.textContent"), "4111") {
			t.Error("the page holds the message")
		}
		const buttons = `[...document.querySelectorAll(".top button, #watches button")].filter(e => e.checkVisibility()).map(e => e.textContent)`
		if offered := evaluate[[]string](b, buttons); len(offered) > 0 {
			t.Errorf("the page offers %q", offered)
		}
	}

	t.Log("Anyone sees states and figures.")
	b.await("#summary h2", "billing is blocked")
	b.await("#watch-shipping [data-counter=events] dd", "3")
	b.click("#watch-billing .failures summary")
	isLimited()
	b.checkLayouts("limited")

	t.Log("A wrong token is named, and the link signs in, even in the open tab.")
	b.enter("#limited input", "wrong\r")
	b.await("#stale-token", "not this launcher's")
	evaluate[string](b, `location.hash = "#token=`+s.token+`"`)
	b.await("#watch-billing .cause", "bad card 4111")
	b.awaitGone("#limited")
	if address := evaluate[string](b, "location.href"); strings.Contains(address, s.token) {
		t.Error("the token stays in the address bar")
	}
	b.do(chromedp.Navigate("http://" + s.Addr()))
	b.click("#watch-shipping .toggle")
	b.await("#watch-shipping header .pill", "paused")
	b.click("#watch-billing .show")
	b.await("#watch-billing pre", "4111")
	b.checkLayouts("signed-in")

	t.Log("With a new token, the page is limited again.")
	must(t, s.SetToken(token))
	must(t, s.SetToken(""))
	b.do(chromedp.Navigate("http://" + s.Addr()))
	isLimited()
	b.enter("#limited input", s.OwnToken()+"\r")
	b.await("#watch-billing .cause", "bad card 4111")
}
