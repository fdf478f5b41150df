package forecast

import "slices"

// A Roster is the clients of a simulated federation: those that are given, or
// else so many slices, which are generated as they are needed.
type Roster struct {
	Given  []Client
	Slices Slices
}

// Len returns the number of clients.
func (r *Roster) Len() int { return max(len(r.Given), r.Slices.Count) }

// Client returns client i.
func (r *Roster) Client(i int) *Client {
	if len(r.Given) > 0 {
		return &r.Given[i]
	}
	return r.Slices.Client(i)
}

// Training returns client i without its test rows. It shares a given client's values.
func (r *Roster) Training(i int) *Client {
	c := *r.Client(i)
	c.Columns = slices.Clone(c.Columns)
	for j := range c.Columns {
		c.Columns[j].Values = c.Columns[j].Values[:c.Train:c.Train]
	}
	return &c
}
