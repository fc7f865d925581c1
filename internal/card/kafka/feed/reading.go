package feed

import (
	"context"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/group"
	"kafka-adapter/internal/work"
)

// These methods are for a reader that takes chunks from a claim's Fetcher itself.

// Cluster returns the cluster that the feed reads.
func (f *Feed) Cluster() *cluster.Cluster { return f.cluster }

// Commits reports whether the feed stores offsets.
func (f *Feed) Commits() bool { return f.commits }

// HasUnsaved reports whether the offsets of a failed commit are still to be stored, as -OCRC allows.
func (f *Feed) HasUnsaved() bool { return len(f.unsaved) > 0 }

// Revoked returns a context that ends when the claim should be given up.
func (c *Claim) Revoked() context.Context { return c.revoked }

// Lost returns a context that ends when another member may own the claim's partitions.
func (c *Claim) Lost() context.Context { return c.lost }

// FirstEnds returns where the partitions ended when they were claimed.
func (c *Claim) FirstEnds() work.Offsets { return c.ends }

// TopicID returns the id of one of the claim's topics.
func (c *Claim) TopicID(topic string) cluster.TopicID { return c.ids[topic] }

// WasDeleted reports whether a later claim has found another topic under this name.
func (c *Claim) WasDeleted(topic string) bool { return c.feed.deleted[c.ids[topic]] }

// Assignment returns the claim's place in its group, or nil for direct partitions.
func (c *Claim) Assignment() *group.Assignment { return c.assignment }

// Leave leaves the group, unless the member has joined again since this claim.
func (c *Claim) Leave() { c.feed.member.LeaveIfCurrent(c.assignment) }
