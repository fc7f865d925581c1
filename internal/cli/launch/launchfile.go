package launch

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/schedule"
	"kafka-adapter/internal/config/resourceuse"
	"kafka-adapter/internal/config/textfile"
	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping"
	"kafka-adapter/launcher"
	"kafka-adapter/launcher/control"
)

const (
	maxWorkers  = 100_000
	maxAttempts = 1_000_000
	// anySchedule will do where only the rest of a watch is judged.
	anySchedule = "@daily"
)

// The keys of a launcher file, by their place.
var (
	FileKeys    = []string{"listen", "token", "shutdown_timeout", "resources", "watches"}
	WatchKeys   = []string{"name", "map", "overrides", "workers", "order", "retry", "offsets", "commit_interval", "catchup", "schedule", "zone", "missed"}
	CatchUpKeys = []string{"lag", "checks", "interval"}
	RetryKeys   = []string{"attempts", "backoff"}
	OffsetsKeys = []string{"file"}
)

// Options holds what the command line says about a launcher file.
type Options struct {
	// Resources beat the file's own.
	Resources commands.Resources
	// Workers, if set, replaces that of every watch.
	Workers *int
	// Listen, if set, replaces the file's.
	Listen string
	// Token serves where the file has none.
	Token string
	// CheckMap, if set, makes further checks on the map of each watch.
	CheckMap func(m *mapping.Map, watch string) error
	// Missing is as in commands.Expander. With it, the file can only be validated.
	Missing func(*commands.MissingError)
	// Parsed, unless it is nil, is the launcher file, which is then not read again.
	Parsed *yamlfile.File
}

// File is a launcher file with its maps loaded.
type File struct {
	Watches []launcher.Watch
	// Control has no Listen if the launcher is to have no control interface.
	Control control.Settings
}

// Load reads and checks the file at path, and every map that it names.
func Load(path string, options Options) (*File, error) {
	source, err := yamlfile.ReadUnless(options.Parsed, path)
	if err != nil {
		return nil, err
	}
	root := source.Root().Fields(FileKeys...)
	r := reader{
		source: source, options: options, dir: filepath.Dir(path), resources: commands.Resources{},
	}
	for _, entry := range root.Get("resources").Entries() {
		r.resources[entry.Key] = entry.Value.Setting()
	}
	maps.Copy(r.resources, options.Resources)
	// The keys that are left out fill in their resources when they are read.
	source.Root().Rewrite(r.fillIn, "resources", "listen", "token", "name", "map", "file", "overrides", "schedule")
	root = source.Root().Fields(FileKeys...) // without what was left out
	r.shutdownTimeout = atLeastAnInstant(root.Get("shutdown_timeout"))

	file := &File{Control: r.control(root.Get("listen"), root.Get("token"))}
	entries := root.Get("watches").Required()
	for _, entry := range entries.List() {
		watch, err := r.watch(entry, file.Watches)
		if err != nil {
			return nil, err
		}
		file.Watches = append(file.Watches, watch)
	}
	if len(file.Watches) == 0 {
		entries.Fail("there are no watches")
	}
	if err := source.Err(); err != nil {
		return nil, err
	}
	return file, nil
}

// ParseWorkers reads a number of workers, or per-partition.
func ParseWorkers(text string) (int, error) {
	text = strings.TrimSpace(text)
	if strings.EqualFold(strings.NewReplacer("_", "-", " ", "-").Replace(text), "per-partition") {
		return launcher.PerPartition, nil
	}
	workers, err := strconv.Atoi(text)
	if err != nil || workers < 1 || workers > maxWorkers {
		return 0, fault.New(fault.Usage, "workers must be per-partition or a number from 1 to %d, not %q", maxWorkers, text)
	}
	return workers, nil
}

type reader struct {
	source          *yamlfile.File
	options         Options
	dir             string
	resources       commands.Resources
	shutdownTimeout time.Duration
}

// expander returns what fills in a value's resources. It keeps what a variable or a file gives out of the value's errors.
func (r *reader) expander(value yamlfile.Value) commands.Expander {
	x := commands.Expander{Resources: r.resources, Missing: r.options.Missing}
	value.Conceal(x)
	return x
}

// fillIn expands a value's resources. Under validate, one that lacks its variable is left out, so that the rest can be judged.
func (r *reader) fillIn(value yamlfile.Value) (string, error) {
	text, err := r.expander(value).ExpandOrFail(value.Text())
	if _, missing := errors.AsType[*commands.MissingError](err); missing && r.options.Missing != nil {
		return "", yamlfile.ErrLeaveOut
	}
	return text, err
}

func (r *reader) watch(entry yamlfile.Value, earlier []launcher.Watch) (launcher.Watch, error) {
	fields := entry.Fields(WatchKeys...)
	catchUp := fields.Get("catchup").Fields(CatchUpKeys...)
	retry := fields.Get("retry").Fields(RetryKeys...)
	watch := launcher.Watch{
		Name:            r.expand(fields.Get("name").Required()),
		Workers:         r.workers(fields.Get("workers")),
		Order:           launcher.Order(fields.Get("order").Choice("partition", "key", "none")),
		Retry:           launcher.Retry{Attempts: retry.Get("attempts").Int(0, 1, maxAttempts), Backoff: atLeastAnInstant(retry.Get("backoff"))},
		OffsetFile:      r.offsetFile(fields.Get("offsets")),
		CommitInterval:  atLeastAnInstant(fields.Get("commit_interval")),
		ShutdownTimeout: r.shutdownTimeout,
		Schedule:        r.schedule(fields.Get("schedule")),
		Zone:            zone(fields.Get("zone")),
		Missed:          launcher.Missed(fields.Get("missed").Choice("last", "all", "skip")),
		CatchUp: launcher.CatchUp{
			Lag: atLeastAnInstant(catchUp.Get("lag")), Checks: catchUp.Get("checks").Int(0, 1, maxAttempts),
			Interval: checkInterval(catchUp.Get("interval")),
		},
	}
	if watch.Schedule != "" {
		card.Refuse(fields, "has no effect on a schedule, whose runs never overlap", "workers", "order")
	}
	for _, other := range earlier {
		if other.Name == watch.Name {
			fields.Get("name").Fail("another watch is named %s too", watch.Name)
		}
	}
	mapPath, overrides := r.mapPath(fields.Get("map").Required()), r.overrides(fields.Get("overrides"))
	if err := r.source.Err(); err != nil {
		return watch, err
	}
	var err error
	if watch.Map, err = launcher.LoadMapToValidate(mapPath, overrides, r.resources, r.options.Missing); err != nil {
		return watch, entry.Wrap(err)
	}
	// Making a launcher starts nothing, and checks this watch against the earlier ones too.
	_, err = launcher.New(launcher.Options{}, append(slices.Clip(earlier), watch)...)
	if err == nil && r.options.CheckMap != nil {
		err = r.checkMap(mapPath, overrides, watch)
	}
	return watch, entry.Wrap(fields.Get("name").Hide(err))
}

// overrides lets one resource hold them all. Resources within them are filled in by the cards.
func (r *reader) overrides(value yamlfile.Value) string {
	text := strings.TrimSpace(value.Text())
	name := strings.Trim(text, "%")
	if whole, defined := r.resources[name]; defined && text == "%"+name+"%" {
		resourceuse.Note(name)
		return whole
	}
	return text
}

// checkMap gives CheckMap the map as the watch would run it.
func (r *reader) checkMap(path, overrides string, watch launcher.Watch) error {
	m, err := mapping.Load(path, mapping.LoadOptions{Resources: r.resources, Overrides: overrides, Missing: r.options.Missing})
	if err != nil {
		return err
	}
	if watch.Schedule != "" {
		m = m.OnSchedule()
	}
	return r.options.CheckMap(m, watch.Name)
}

func (r *reader) workers(value yamlfile.Value) int {
	workers := launcher.PerPartition
	if value.Present() {
		var err error
		workers, err = ParseWorkers(value.Text())
		value.Check(err)
	}
	if r.options.Workers != nil {
		return *r.options.Workers
	}
	return workers
}

// schedule refuses an empty one, which would have the watch run as its input comes.
func (r *reader) schedule(value yamlfile.Value) string {
	expression, err := r.fillIn(value)
	if errors.Is(err, yamlfile.ErrLeaveOut) {
		return anySchedule
	}
	value.Check(err)
	expression = strings.TrimSpace(expression)
	if expression == "" && (value.Present() || value.Blank()) {
		value.Fail("the schedule is empty")
	}
	_, err = schedule.Parse(expression, "", "")
	value.Check(value.Reword(err, "schedule", "write five cron fields, or a form such as @daily or @every 5m"))
	return expression
}

func zone(value yamlfile.Value) string {
	name := strings.TrimSpace(value.Text())
	if name != "" {
		_, err := schedule.Parse(anySchedule, name, "")
		value.Check(value.Reword(err, "time zone", "write a name such as Europe/Berlin"))
	}
	return name
}

func (r *reader) mapPath(value yamlfile.Value) string {
	path := r.path(value)
	if _, concealed := value.Shown(); concealed {
		_, err := textfile.Read(path)
		value.Check(value.Reword(err, "file that can be read", "give the map's path, from the launcher file's folder"))
	}
	return path
}

func (r *reader) offsetFile(value yamlfile.Value) string {
	if value.IsMapping() {
		return r.path(value.Fields(OffsetsKeys...).Get("file").Required())
	}
	if value.Present() && !strings.EqualFold(value.Text(), "kafka") {
		value.Fail("expected kafka or {file: PATH}, not %q", value.Text())
	}
	return ""
}

// path expands a value's resources, and takes it as relative to the launcher file.
func (r *reader) path(value yamlfile.Value) string {
	path, err := r.expander(value).Expand(value.Text())
	value.Check(err)
	if path == "" && value.Present() {
		value.Fail("the path is empty")
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(r.dir, path)
}

func checkInterval(value yamlfile.Value) time.Duration {
	interval := value.Duration(0)
	if interval == 0 && value.Present() {
		value.Fail("interval must be more than 0, or there is no time for the backlog to shrink")
	}
	return interval
}

// atLeastAnInstant keeps a written 0 apart from an absent value, which a Watch gives its default.
func atLeastAnInstant(value yamlfile.Value) time.Duration {
	if !value.Present() {
		return 0
	}
	return max(value.Duration(0), time.Nanosecond)
}
