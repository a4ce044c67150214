package learn

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/deemster/deemster/internal/core/pace"
	"github.com/deemster/deemster/internal/gateway/defs"
	"github.com/deemster/deemster/internal/guard/judge"
	"github.com/deemster/deemster/internal/protocol/godot/manifest"
)

// perFrame is the rate above which something is taken to be sent in every frame, and so to depend on the player's machine.
const perFrame = 20

// listHeadroom is for bytes and lists, which often have a part for each player. Two players may teach the rules for 32.
const listHeadroom = 16

// TooBrief is in the comment of a value that may be a position, and has no speed.
const TooBrief = "it moved too little to learn a speed"

type file struct {
	Comment string                `json:"comment"`
	Nodes   map[string]*nodeEntry `json:"nodes"`
	Bytes   *rule                 `json:"bytes,omitempty"`
}

type nodeEntry struct {
	Script       string           `json:"script,omitempty"`
	Checksum     string           `json:"checksum,omitempty"`
	Scene        string           `json:"scene,omitempty"`
	Synchronizer string           `json:"synchronizer,omitempty"`
	RPCs         map[string]*rule `json:"rpcs,omitempty"`
	Fields       map[string]*rule `json:"fields,omitempty"`
}

type rule struct {
	Comment    string           `json:"comment,omitempty"`
	From       string           `json:"from,omitempty"`
	To         string           `json:"to,omitempty"`
	Rate       float64          `json:"rate,omitempty"`
	Teleports  bool             `json:"teleports,omitempty"`
	Type       defs.Kind        `json:"type,omitempty"`
	Min        float64          `json:"min,omitempty"`
	Max        float64          `json:"max,omitempty"`
	MaxLen     int              `json:"maxlen,omitempty"`
	Speed      float64          `json:"speed,omitempty"`
	Horizontal float64          `json:"horizontal_speed,omitempty"`
	Vertical   float64          `json:"vertical_speed,omitempty"`
	Args       map[string]*rule `json:"args,omitempty"`
}

func (r *rule) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); text != "" {
		r.Comment = strings.TrimPrefix(r.Comment+"; "+text, "; ")
	}
}

// Draft returns the rules file, and how many RPCs and properties it has. The manifest may be nil.
func (l *Learner) Draft(project *manifest.Manifest) (text []byte, rules int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	out := file{
		Comment: `Drafted from honest play. What is not listed passes, unless you add "others": "nobody". See docs/guides/guard.md.`,
		Nodes:   map[string]*nodeEntry{},
	}
	findings := l.findMovement()
	for pattern, n := range l.nodes {
		if pattern == "" {
			out.Bytes, rules = n.bytesRule(), rules+1
			continue
		}
		entry := n.entry(project, findings)
		if count := len(entry.RPCs) + len(entry.Fields); count > 0 {
			out.Nodes[pattern], rules = entry, rules+count
		}
	}
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(out) // every number in it is finite
	return buffer.Bytes(), rules
}

// findMovement also marks the calls that teleport.
func (l *Learner) findMovement() map[*value]finding {
	findings := map[*value]finding{}
	for _, n := range l.nodes {
		for _, t := range n.targets {
			for _, v := range t.values {
				if v.infinite {
					continue
				}
				f := v.find(v.most - v.least)
				findings[v] = f
				for _, call := range f.teleports {
					call.teleports = call.teleports || f.unexplained == 0
				}
			}
		}
	}
	return findings
}

func (n *node) bytesRule() *rule {
	t := n.targets[targetKey{}]
	r := t.permit()
	r.note("%s", t.values[0].describe())
	r.MaxLen = max(listHeadroom*t.values[0].longest, 1024)
	return r
}

func (n *node) entry(project *manifest.Manifest, findings map[*value]finding) *nodeEntry {
	entry := &nodeEntry{RPCs: map[string]*rule{}, Fields: map[string]*rule{}}
	rpcs := n.findScript(project, entry)
	always, onChange := n.findSynchronizer(project, entry)
	for key, t := range n.targets {
		switch {
		case key.kind != judge.Call && t.values[0].infinite: // any rule would refuse that
		case key.kind == judge.Always:
			entry.Fields[nameAt(always, defs.AlwaysKey, key.index)] = t.property(findings)
		case key.kind == judge.OnChange:
			entry.Fields[nameAt(onChange, defs.OnChangeKey, key.index)] = t.property(findings)
		case key.index < len(rpcs) && (t.peak > 0 || t.teleports):
			entry.RPCs[rpcs[key.index].Name] = t.call(rpcs[key.index].Args, findings)
		case t.peak > 0 || t.teleports:
			entry.RPCs[nameAt(nil, "#", key.index)] = t.call(nil, findings)
		}
	}
	return entry
}

func nameAt(names []string, prefix string, index int) string {
	if index < len(names) {
		return names[index]
	}
	return prefix + strconv.Itoa(index)
}

func (t *target) permit() *rule {
	const headroom, leastRate = 2, 5
	r := &rule{From: defs.Owner}
	r.note("seen %d times, at most %d a second", t.sent, t.peak)
	if t.byOthers {
		r.From = defs.Anyone
	}
	if t.inCompany && !t.relayed {
		r.To = defs.Host
	}
	if t.peak <= perFrame {
		r.Rate = max(float64(headroom*t.peak), leastRate)
	}
	return r
}

func (t *target) call(args []manifest.Arg, findings map[*value]finding) *rule {
	r := &rule{From: defs.Nobody, Comment: "only the host called it"}
	if t.peak > 0 {
		r = t.permit()
	}
	if t.peak > perFrame {
		const fastestScreen = 500
		r.Rate = max(fastestScreen, 2*float64(t.peak))
	}
	if t.teleports {
		r.Teleports = true
		r.note("a position jumped after it")
	}
	r.Args = map[string]*rule{}
	for i, v := range t.values {
		name := nameAt(nil, "#", i)
		if i < len(args) {
			name = args[i].Name
		}
		found := findings[v]
		if t.peak <= perFrame/2 { // which is no stream of positions
			found = finding{}
		}
		if !v.infinite { // any rule would refuse that
			r.Args[name] = v.draft(new(rule), found)
		}
	}
	return r
}

func (t *target) property(findings map[*value]finding) *rule {
	r, v := t.permit(), t.values[0]
	r.Rate = 0 // how often a property changes says little about how often it may
	return v.draft(r, findings[v])
}

func (v *value) draft(r *rule, found finding) *rule {
	r.note("%s", v.describe())
	if v.kind != defs.Any {
		r.Type = v.kind
	}
	switch {
	case v.kind == defs.String:
		r.MaxLen = max(4*v.longest, 256)
	case v.kind == defs.Any && v.hasLength:
		r.MaxLen = max(listHeadroom*v.longest, 256)
	}
	if found.brief {
		r.note(TooBrief)
	}
	fastest := found.fastest
	switch {
	case fastest[pace.Overall] == 0:
		r.Max = v.bound()
		r.Min = -r.Max
	case found.unexplained > 0:
		r.note("it moved at up to %.4g a second, but has no speed since it jumped %d times with no call before", fastest[pace.Overall], found.unexplained)
	case v.flat && !v.hasGravity():
		r.note("it moved at up to %.4g a second", fastest[pace.Overall])
		r.Speed = roundUp(speedHeadroom * fastest[pace.Overall])
	default:
		const fallHeadroom = 4
		r.note("it moved at up to %.4g a second across, and %.4g up or down", fastest[pace.Horizontal], fastest[pace.Vertical])
		r.Horizontal, r.Vertical = roundUp(speedHeadroom*fastest[pace.Horizontal]), roundUp(fallHeadroom*fastest[pace.Overall])
	}
	return r
}

// findScript returns the RPCs of one that has the node's checksum.
func (n *node) findScript(project *manifest.Manifest, entry *nodeEntry) []manifest.RPC {
	if project != nil {
		for _, path := range slices.Sorted(maps.Keys(project.Scripts)) {
			if rpcs := project.Scripts[path].RPCs; defs.ChecksumOf(rpcs) == n.checksum {
				entry.Script = path
				return rpcs
			}
		}
	}
	entry.Checksum = n.checksum
	return nil
}

// findSynchronizer returns the names of the node's properties, unless synchronizers with different ones could be meant.
func (n *node) findSynchronizer(project *manifest.Manifest, entry *nodeEntry) (always, onChange []string) {
	if project == nil {
		return nil, nil
	}
	for _, path := range slices.Sorted(maps.Keys(project.Scenes)) {
		for _, candidate := range project.Scenes[path].Nodes {
			s := candidate.Synchronizer
			if s == nil || !strings.HasSuffix(n.path, "/"+candidate.Path) || !n.fits(s) {
				continue
			}
			its, itsOnChange := defs.PropertyNames(s, manifest.Always), defs.PropertyNames(s, manifest.OnChange)
			if entry.Scene == "" {
				entry.Scene, entry.Synchronizer, always, onChange = path, candidate.Path, its, itsOnChange
			} else if !slices.Equal(its, always) || !slices.Equal(itsOnChange, onChange) {
				entry.Scene, entry.Synchronizer = "", ""
				return nil, nil
			}
		}
	}
	return always, onChange
}

// fits reports whether a synchronizer has as many properties as were seen, and of their types.
func (n *node) fits(s *manifest.Synchronizer) bool {
	unmatched := len(n.targets)
	for kind, mode := range map[judge.Kind]string{judge.Always: manifest.Always, judge.OnChange: manifest.OnChange} {
		listed := slices.DeleteFunc(slices.Clone(s.Properties), func(p manifest.Property) bool { return p.Mode != mode })
		for i, p := range listed {
			t := n.targets[targetKey{kind, i}]
			if t == nil {
				return false
			}
			seen := t.values[0].kind
			if seen != defs.Any && !isNumber(seen) && p.Type.Name != "" && !strings.HasPrefix(strings.ToLower(p.Type.Name), string(seen)) {
				return false
			}
			unmatched--
		}
	}
	return unmatched == 0 && len(n.targets) > 0
}
