package rules

import (
	"errors"
	"fmt"
	"strings"

	"github.com/expr-lang/expr/ast"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
)

// Call is a GET or a PUT as it stands in a rule.
type Call struct {
	Put   bool
	Alias string // in upper case
	// Literals are the pieces of the command that the rule's author wrote. Between
	// each two is a hole for a computed value, which must never be parsed as commands.
	Literals []string
	// Query is set, and nothing else, for a DBLOOKUP or a DBQUERY.
	Query *Query
}

// Host carries out the calls that Scope.Prepare accepted. Its errors keep their
// fault kind; one that has none counts as an outage.
type Host interface {
	// Get returns nil if there was no message. The rule copies the bytes.
	Get(id int, holes []string) ([]byte, error)
	// Put queues data, which is never empty and is valid only during the call.
	Put(id int, holes []string, data []byte) error
	// Query visits the rows that a DBLOOKUP or a DBQUERY finds, which the rule may keep.
	Query(id int, arguments record.Value, visit func(row record.Value) error) error
	// Mark returns a function that drops whatever is queued from now on.
	Mark() (undo func() error)
}

var errorFunctions = map[string]function{
	"LASTERRORCODE": {0, 0, func(c *call) value { return newInt(fault.ExitCode(c.state.last)) }},
	"LASTERRORMSG":  {0, 0, lastErrorMessage},
}

func lastErrorMessage(c *call) value {
	if c.state.last == nil {
		return record.NewText("")
	}
	return record.NewText(causeOf(c.state.last))
}

// A command is the second argument of a GET or a PUT, prepared.
type command struct {
	id    int
	holes []node
	sites []site
}

func (c *compiler) command(n ast.Node, put bool, aliasTree, text ast.Node) command {
	alias, ok := c.literal(aliasTree)
	if !ok {
		c.refuse(aliasTree, hinted(`write "KAFKA", "FILE" or "HTTP"`, "the adapter must be named in quotes"))
	}
	cmd, literals := c.cut(text)
	switch {
	case c.err != nil:
	case len(cmd.holes) > 0 && strings.TrimSpace(strings.Join(literals, "")) == "":
		c.refuse(text, hinted(`write the commands or the folder in quotes, and add values with +, as in "-TP orders-" + region`,
			"a command cannot be wholly computed, or a message could choose it"))
	case c.scope.Prepare == nil:
		c.refuse(n, errors.New("GET and PUT cannot be used here"))
	default:
		var err error
		if cmd.id, err = c.scope.Prepare(Call{Put: put, Alias: strings.ToUpper(alias), Literals: literals}); err != nil {
			c.refuse(text, err)
		}
	}
	return cmd
}

// literal returns text that the author wrote, in place or in a let.
func (c *compiler) literal(n ast.Node) (string, bool) {
	if name, ok := n.(*ast.IdentifierNode); ok {
		if b, _ := c.binding(name.Value); b.literal != nil {
			n = b.literal
		}
	}
	if text, ok := n.(*ast.StringNode); ok {
		return text.Value, true
	}
	return "", false
}

// pieces cuts n at each + that has literal text on a side. A sum such as
// (n + 1) has none, and stays one value.
func (c *compiler) pieces(dst []ast.Node, n ast.Node) []ast.Node {
	sum, ok := n.(*ast.BinaryNode)
	if !ok || sum.Operator != "+" {
		return append(dst, n)
	}
	start := len(dst)
	dst = c.pieces(c.pieces(dst, sum.Left), sum.Right)
	if len(dst) == start+2 {
		_, left := c.literal(dst[start])
		if _, right := c.literal(dst[start+1]); !left && !right {
			return append(dst[:start], n)
		}
	}
	return dst
}

func (cmd command) fill(s *State) ([]string, error) {
	filled := make([]string, len(cmd.holes))
	for i, hole := range cmd.holes {
		v, err := hole(s)
		if err != nil {
			return nil, err
		}
		text, err := plainText(v)
		if err != nil {
			return nil, cmd.sites[i].wrap(err)
		}
		filled[i] = strings.Clone(text)
	}
	return filled, nil
}

func (c *compiler) get(n ast.Node, args []ast.Node) node {
	if !c.checkCount(n, "GET", len(args), 2, 2) {
		return nil
	}
	cmd, at := c.command(n, false, args[0], args[1]), c.site(n)
	return func(s *State) (value, error) {
		holes, err := cmd.fill(s)
		if err != nil {
			return value{}, err
		}
		data, err := s.Host.Get(cmd.id, holes)
		if err != nil {
			return value{}, fault.Default(fault.SourceDown, fmt.Errorf("GET: %w", err))
		}
		if data == nil {
			return value{}, nil
		}
		if err := s.charge(len(data)); err != nil {
			return value{}, at.wrap(fmt.Errorf("GET: %w", err))
		}
		return record.NewUntyped(s.arena.Copy(data)), nil
	}
}

func (c *compiler) put(n ast.Node, args []ast.Node) node {
	if !c.checkCount(n, "PUT", len(args), 3, 3) {
		return nil
	}
	c.puts++
	cmd, content, at := c.command(n, true, args[0], args[1]), c.compile(args[2]), c.site(args[2])
	return func(s *State) (value, error) {
		holes, err := cmd.fill(s)
		if err != nil {
			return value{}, err
		}
		v, err := content(s)
		if err != nil {
			return value{}, err
		}
		data, err := record.AppendText(s.scratch[:0], v)
		if err != nil {
			return value{}, at.wrap(hinted("wrap it in toJSON", "PUT: %w", err))
		}
		s.keep(data)
		if len(data) == 0 {
			return value{}, nil
		}
		if err := s.Host.Put(cmd.id, holes, data); err != nil {
			return value{}, fault.Default(fault.TargetDown, fmt.Errorf("PUT: %w", err))
		}
		return value{}, nil
	}
}

func (c *compiler) valid(n ast.Node, args []ast.Node) node {
	if !c.checkCount(n, "VALID", len(args), 2, 2) {
		return nil
	}
	before := c.puts
	attempt := c.compile(args[0])
	queues, fallback := c.puts > before, c.compile(args[1])
	return func(s *State) (value, error) {
		var undo func() error
		if queues {
			undo = s.Host.Mark()
		}
		mark := s.held
		v, err := attempt(s)
		if kind := fault.KindOf(err); err == nil || kind == fault.Failed || kind == fault.Interrupted {
			return v, err
		}
		if queues {
			if err := undo(); err != nil {
				return value{}, fault.Default(fault.TargetDown, err)
			}
		}
		s.last = err
		if !fault.IsData(err) {
			s.outage = err
		}
		s.keepOnly(mark, value{})
		return fallback(s)
	}
}

func (c *compiler) fail(n ast.Node, args []ast.Node) node {
	if !c.checkCount(n, "FAIL", len(args), 1, 1) {
		return nil
	}
	reason := c.compile(args[0])
	return func(s *State) (value, error) {
		v, err := reason(s)
		if err != nil {
			return v, err
		}
		text, err := plainText(v)
		if err != nil {
			text = "FAIL was called with " + describe(v)
		}
		return value{}, fault.New(fault.Failed, "%s", text)
	}
}
