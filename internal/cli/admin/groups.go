package admin

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"kafka-adapter/commands"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/group"
	"kafka-adapter/internal/fault"
)

// groupsAtOnce is how many groups have their lag worked out side by side.
const groupsAtOnce = 8

// Group is one row of a listing of groups.
type Group struct {
	Name     string `json:"group"`
	State    string `json:"state"`
	Protocol string `json:"protocol"`
	// Lag is the sum over the partitions that have a stored offset, or nil if none has.
	Lag *int64 `json:"lag"`
}

// Member is a member of a group.
type Member struct {
	ID         string  `json:"member"`
	InstanceID *string `json:"instance"`
	ClientID   string  `json:"client"`
	Host       string  `json:"host"`
	// Partitions holds the numbers of its partitions, by topic.
	Partitions map[string][]int32 `json:"partitions"`
	Lag        *int64             `json:"lag"`
}

// GroupDetail is a group with its members.
type GroupDetail struct {
	Group
	Members []Member `json:"members"`
}

// Groups lists the groups; with -TP, those that have offsets in its partitions.
// A group whose lag cannot be had is listed without one, and warn hears why.
func Groups(ctx context.Context, c *cluster.Cluster, s *commands.Consumer, warn func(...string)) ([]Group, error) {
	listed, err := group.List(ctx, c)
	if err == nil && len(s.Topics) > 0 {
		_, err = selectPartitions(ctx, c, s.Topics)
	}
	if err != nil {
		return nil, fault.Default(fault.SourceDown, err)
	}
	names := slices.Sorted(maps.Keys(listed))
	groups, failures := make([]Group, len(names)), make([]error, len(names))
	var asking sync.WaitGroup
	turns := make(chan struct{}, groupsAtOnce)
	for i, name := range names {
		groups[i] = Group{Name: name, State: listed[name].State, Protocol: listed[name].Protocol}
		if groups[i].Protocol == "share" { // it acknowledges single messages, and stores no offsets (KIP-932)
			continue
		}
		turns <- struct{}{}
		asking.Go(func() {
			defer func() { <-turns }()
			one := *s
			one.Group = name
			var offsets []GroupOffset
			offsets, failures[i] = GroupOffsets(ctx, c, &one)
			if failures[i] == nil {
				groups[i].Lag = totalLag(offsets)
			}
		})
	}
	asking.Wait()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	rows := []Group{}
	for i, g := range groups {
		if failures[i] != nil {
			warn(fmt.Sprintf("the lag of group %s is unknown: %v", g.Name, failures[i]))
		}
		if len(s.Topics) == 0 || g.Lag != nil || failures[i] != nil {
			rows = append(rows, g)
		}
	}
	return rows, nil
}

// DescribeGroup returns the group of -GID. With -TP, lag counts only in its partitions.
func DescribeGroup(ctx context.Context, c *cluster.Cluster, s *commands.Consumer) (GroupDetail, error) {
	described, err := group.Describe(ctx, c, s.Group)
	if err != nil {
		return GroupDetail{}, fault.Default(fault.SourceDown, err)
	}
	offsets, err := GroupOffsets(ctx, c, s)
	if err != nil {
		return GroupDetail{}, err
	}
	detail := GroupDetail{Group{s.Group, described.State, described.Protocol, totalLag(offsets)}, []Member{}}
	if detail.Lag == nil && (detail.State == "" || detail.State == "Dead") {
		return detail, fault.Hint(fault.New(fault.SourceDown, "there is no consumer group %s", s.Group), "leave -GID out to list the groups")
	}
	for _, m := range described.Members {
		own := slices.DeleteFunc(slices.Clone(offsets), func(o GroupOffset) bool { return !slices.Contains(m.Partitions, o.name()) })
		member := Member{
			ID: m.ID, InstanceID: m.InstanceID, ClientID: m.ClientID, Host: strings.TrimPrefix(m.Host, "/"),
			Partitions: map[string][]int32{}, Lag: totalLag(own),
		}
		for _, p := range m.Partitions {
			member.Partitions[p.Topic] = append(member.Partitions[p.Topic], p.Index)
		}
		for _, indexes := range member.Partitions {
			slices.Sort(indexes)
		}
		detail.Members = append(detail.Members, member)
	}
	slices.SortFunc(detail.Members, func(a, b Member) int { return cmp.Compare(a.ID, b.ID) })
	return detail, nil
}

func totalLag(offsets []GroupOffset) (total *int64) {
	var sum int64
	for _, offset := range offsets {
		if offset.Lag != nil {
			sum += *offset.Lag
			total = &sum
		}
	}
	return total
}

func (Group) headings() []string { return []string{"GROUP", "STATE", "PROTOCOL", "LAG"} }

func (g Group) cells() []string {
	return []string{g.Name, cmp.Or(g.State, "-"), g.Protocol, cell(g.Lag)}
}

func (Member) headings() []string { return []string{"MEMBER", "CLIENT", "HOST", "LAG", "PARTITIONS"} }

func (m Member) cells() []string {
	var partitions []string
	for _, topic := range slices.Sorted(maps.Keys(m.Partitions)) {
		partitions = append(partitions, topic+":"+list(m.Partitions[topic]))
	}
	return []string{m.ID, m.ClientID, m.Host, cell(m.Lag), cmp.Or(strings.Join(partitions, " "), "-")}
}
