package commands

import (
	"slices"
	"strings"
)

// userDefaultsName is where the command line finds Options.UserDefaults.
const userDefaultsName = "KAFKA_ADAPTER_DEFAULTS"

// addUserDefaults settles the user's defaults, with their properties, before
// any other command is placed. Otherwise a file among them would override a typed -SRV.
func (d *draft) addUserDefaults(o Options, typed []*entry) error {
	if o.UserDefaults == "" {
		return nil
	}
	r := reader{resources: o.expander(), origin: fromText}
	entries, err := r.read(o.UserDefaults, " of "+userDefaultsName)
	if err != nil {
		return err
	}
	ownFile := slices.ContainsFunc(typed, func(e *entry) bool { return e.name == "-APF" })
	for _, e := range entries {
		if e.setting.serves(d.side) && (e.name != "-APF" || !ownFile) {
			d.entries[e.setting.slot] = e
		}
	}
	d.bothSides = true
	err = d.overrideWithProperties()
	d.bothSides = false
	for _, e := range d.entries {
		if e != nil {
			e.userDefault = true
		}
	}
	d.registry.userDefaults = len(d.registry.others)
	return err
}

// recipients are the brokers and registries that the user's defaults name.
type recipients struct {
	servers, registries *entry
	// unknown is set if the defaults' properties file cannot be read, so that it may name any.
	unknown bool
}

// loginRecipients reads the defaults alone. Their file counts here even if a typed -APF replaces it.
func loginRecipients(side Side, o Options) recipients {
	if o.UserDefaults == "" {
		return recipients{}
	}
	own := newDraft(side, o)
	err := own.addUserDefaults(o, nil)
	return recipients{servers: own.entry("-SRV"), registries: own.entry("-REGISTRY"), unknown: err != nil}
}

// withholdLogins drops the security settings of the user's defaults, if they were meant for other servers.
func (d *draft) withholdLogins(own recipients) {
	otherCluster := own.unknown || namesOthers(d.entry("-SRV"), own.servers, serversOf)
	otherRegistry := own.unknown || namesOthers(d.entry("-REGISTRY"), own.registries, registriesOf)
	for slot, e := range d.entries {
		if e != nil && e.userDefault && (otherCluster && e.setting.securesBrokers() || otherRegistry && e.setting.securesRegistry()) {
			d.entries[slot] = nil
		}
	}
	if otherRegistry { // a request header may hold a login too
		d.registry.others = d.registry.others[d.registry.userDefaults:]
	}
}

// namesOthers reports whether used has an address that own lacks. Defaults with no address serve all.
func namesOthers(used, own *entry, addressesOf func(*entry) []string) bool {
	if used == nil || own == nil {
		return false
	}
	known := addressesOf(own)
	return slices.ContainsFunc(addressesOf(used), func(address string) bool { return !slices.Contains(known, address) })
}

func serversOf(e *entry) []string {
	var d draft
	for _, w := range e.values {
		_ = addServers(&d, strings.ToLower(w.text)) // if the entry is in force, applying it reports the error
	}
	return d.servers
}

func registriesOf(e *entry) []string {
	urls := splitURLs(e.values[0].text)
	for i, address := range urls {
		urls[i] = strings.TrimRight(address, "/")
	}
	return urls
}

func (s *setting) securesBrokers() bool {
	return slices.Contains(securityCommands, s) || slices.Contains(securityProperties, s)
}

func (s *setting) securesRegistry() bool {
	return s.twin || strings.HasPrefix(s.property, "basic.auth.") || strings.HasPrefix(s.property, "bearer.auth.")
}
