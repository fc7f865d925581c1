package database

import (
	"context"
	"fmt"
	"strings"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/formats"
	"kafka-adapter/internal/mapping/rules"
	"kafka-adapter/internal/sqldb"
)

var operations = map[string]sqldb.Op{"": sqldb.Insert, "insert": sqldb.Insert, "upsert": sqldb.Upsert, "update": sqldb.Update}

// output is a card that writes rows to a table, or runs a statement for each.
type output struct {
	spec   *card.Spec
	db     *Database
	target sqldb.TargetSpec
	remove *rules.Rule // nil without delete
}

func parseOutput(spec *card.Spec, db *Database) (card.Card, error) {
	f := spec.Fields
	if !spec.Rules {
		return nil, spec.Blame(fault.Refuse("only rules can give a database its rows", "have the program write to a topic, and load that with a second map"))
	}
	table, err := spec.Resources.Expand(f.Get("table").Text())
	if err != nil {
		return nil, f.Get("table").Wrap(err)
	}
	out := &output{spec: spec, db: db, target: sqldb.TargetSpec{
		Table:     table,
		Write:     operations[f.Get("write").Choice("insert", "upsert", "update")],
		Match:     f.Get("match").Texts(),
		Deletes:   f.Get("delete").Present(),
		Statement: f.Get("statement").Text(),
	}}
	card.Refuse(f, "has no use here, since the table says what fits", "schema")
	switch target := &out.target; {
	case strings.TrimSpace(target.Statement) != "":
		card.Refuse(f, "cannot stand beside statement, which says all that is done", "table", "write", "match", "delete")
		target.Write = sqldb.Execute
	case strings.TrimSpace(target.Table) == "":
		return nil, spec.Blame(fault.Refuse("it names no table", "add table: NAME, or statement: SQL"))
	case target.Write == sqldb.Insert && !target.Deletes:
		card.Refuse(f, "has no effect on an insert; add write: upsert or write: update", "match")
	}
	return out, nil
}

// checkForeignOutput deals with the keys of a table on an output that writes none.
func checkForeignOutput(spec *card.Spec) {
	if !spec.Fields.Get("database").Present() {
		card.Refuse(spec.Fields, "needs database: NAME on the same card", outputKeys...)
		return
	}
	if !spec.Fields.Get("format").Present() {
		spec.Format, spec.Codec = formats.Converted() // a row is an object, which bytes cannot hold
	}
	if spec.Fields.Get("delete").Present() {
		spec.Warn(spec, "it writes no table, so the rows to delete look like any other")
	}
}

func (out *output) String() string {
	if out.target.Write == sqldb.Execute {
		return fmt.Sprintf("statement of %s in %s", out.spec, out.db)
	}
	return fmt.Sprintf("table %s in %s", out.target.Table, out.db)
}

// Traits implements card.Card.
func (out *output) Traits() card.Traits {
	return card.Traits{Location: out.String(), Hidden: true, Transacts: true, Rows: true}
}

// Compile implements card.Compiler.
func (out *output) Compile(compile card.CompileFunc) {
	out.remove = compile(out.spec.Fields.Get("delete"))
}

// Same implements card.Comparer.
func (out *output) Same(other card.Card) bool {
	theirs, ok := other.(*output)
	return ok && out.db.Same(theirs.db) && out.target.Table == theirs.target.Table
}

// Files implements card.Dependent.
func (out *output) Files() []string { return out.db.Files() }

// Check implements card.Card.
func (out *output) Check(ctx context.Context, env *card.Env) error {
	if env.Purpose == card.Test {
		return nil
	}
	_, err := out.openTarget(ctx, env)
	return err
}

// openTarget compares the card with the catalogue, unless no server may be reached.
func (out *output) openTarget(ctx context.Context, env *card.Env) (*sqldb.Target, error) {
	handle, err := out.db.Connect(env)
	if err != nil {
		return nil, err
	}
	target, err := handle.Target(out.target)
	if err != nil || env.Offline() {
		return target, fault.Default(fault.Usage, err)
	}
	return target, out.db.writeFailure(target.Check(ctx))
}

// Writer implements card.Writable.
func (out *output) Writer(ctx context.Context, env *card.Env) (_ card.Writer, err error) {
	w := &writer{out: out, rehearses: !env.Live(), store: card.Shared[store](env, nil)}
	if env.Purpose == card.Test {
		return w, nil
	}
	w.target, err = out.openTarget(ctx, env)
	if err != nil {
		return nil, err
	}
	return w, w.store.open(env, out.db)
}
