package commands

import "slices"

// userDefaultsName is where the command line finds Options.UserDefaults.
const userDefaultsName = "KAFKA_ADAPTER_DEFAULTS"

// addUserDefaults settles the user's defaults, with their properties, before
// any other command is placed. Otherwise a file among them would override a typed -SRV.
func (d *draft) addUserDefaults(o Options, typed []*entry) error {
	if o.UserDefaults == "" {
		return nil
	}
	r := reader{resources: o.Resources, origin: fromText}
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
	return err
}
