package launcher

import (
	"strings"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
)

// GroupStatus is the consumer group in which a watch shares its topics. It may be up to a minute old.
type GroupStatus struct {
	Name string `json:"name"`
	// Others lists the members but this one. Their lag and their blocks are in their own status.
	Others []GroupMember `json:"others"`
}

// GroupMember is another member of a watch's group.
type GroupMember struct {
	// Name is its group.instance.id or else its member id, and its host as the broker sees it.
	Name string `json:"name"`
	// Partitions counts those that it has, and Share names them, as in orders:0..3,7.
	Partitions int    `json:"partitions"`
	Share      string `json:"share"`
}

func groupStatus(g *card.Group) *GroupStatus {
	if g == nil {
		return nil
	}
	status := &GroupStatus{Name: g.Name, Others: []GroupMember{}}
	for _, m := range g.Others {
		status.Others = append(status.Others, GroupMember{Name: m.Name, Partitions: len(m.Partitions), Share: m.Share})
	}
	return status
}

// ownerOf names the other member that has the partition of a place, if one has.
func ownerOf(g *card.Group, place string) string {
	if g == nil {
		return ""
	}
	first := strings.TrimRight(place, "0123456789") + "0"
	for _, m := range g.Others {
		for _, p := range m.Partitions {
			if fault.ShortPlace(p.Topic, p.Index, 0) == first {
				return m.Name
			}
		}
	}
	return ""
}
