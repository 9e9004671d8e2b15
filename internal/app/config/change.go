package config

// Change is how one job leaves the config, with what it takes to undo that. Its JSON is part of the record format.
type Change struct {
	// Values is the whole config after the job.
	Values Values `json:"values,omitzero"`
	// Before has each variable that changes, with its earlier value or nil. Creates means that the app had no config.
	Before  map[string]*string `json:"before,omitempty"`
	Creates bool               `json:"creates,omitempty"`
}

// Between returns the change from one config to another.
func Between(before, after Values) Change {
	c := Change{Values: after, Creates: before == nil && after != nil}
	note := func(name string, earlier *string) {
		if c.Before == nil {
			c.Before = map[string]*string{}
		}
		c.Before[name] = earlier
	}
	for name, earlier := range before {
		if value, stays := after[name]; !stays || value != earlier {
			note(name, &earlier)
		}
	}
	for name := range after {
		if _, had := before[name]; !had {
			note(name, nil)
		}
	}
	return c
}

// Writes reports whether anything changes.
func (c Change) Writes() bool { return c.Creates || len(c.Before) > 0 }

// Apply returns a config with the change made. It touches no other variable, so that one which someone has added meanwhile stays.
func (c Change) Apply(live Values) Values {
	if live == nil {
		return c.Values.clone()
	}
	changed := live.clone()
	for name := range c.Before {
		if value, stays := c.Values[name]; stays {
			changed[name] = value
		} else {
			delete(changed, name)
		}
	}
	return changed
}

// Undo is the reverse of Apply. It returns nil if the app is to have no config again.
func (c Change) Undo(live Values) Values {
	restored := live.clone()
	for name, earlier := range c.Before {
		if earlier != nil {
			restored[name] = *earlier
		} else {
			delete(restored, name)
		}
	}
	if c.Creates && len(restored) == 0 {
		return nil
	}
	return restored
}
