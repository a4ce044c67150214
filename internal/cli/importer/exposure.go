package importer

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/deemster/deemster/internal/protocol/godot/manifest"
)

// A Finding is something to look at in a file of the project. Its Text is fit to show.
type Finding struct {
	File string `json:"file"`
	Text string `json:"text"`
	// Line counts from 1, and is 0 if it is not known. Node is a path in a scene.
	Line int    `json:"line,omitempty"`
	Node string `json:"node,omitempty"`

	rpc string
}

// A Section is the findings of one kind, in the order of their files.
type Section struct {
	Heading  string    `json:"heading"`
	Findings []Finding `json:"findings,omitempty"`
}

// Exposure returns [Findings] as a report for a person.
func Exposure(m *manifest.Manifest, dir string) string {
	var report strings.Builder
	for i, section := range Findings(m, dir) {
		if i > 0 {
			report.WriteString("\n")
		}
		fmt.Fprintln(&report, section.Heading)
		file := ""
		for _, finding := range section.Findings {
			if finding.File != file {
				file = finding.File
				fmt.Fprintln(&report, " ", printable(file))
			}
			fmt.Fprintln(&report, "   ", finding.Text)
		}
	}
	return report.String()
}

func exposed(m *manifest.Manifest, project fs.FS) []Section {
	a := readAuthorities(m, project)
	properties := syncedProperties(a)
	sections := []Section{
		section(openRPCs(m), "The import found no RPC that is open to any peer.",
			"Any peer can call these RPCs, with any arguments and at any rate. Each needs a rule on the server:"),
	}
	if len(properties[client]) > 0 || len(properties[maybeClient]) == 0 {
		sections = append(sections, section(properties[client], "The import found no synced property that a player can set.",
			"A script gives a player the authority over these properties, so it can set them to anything. If a lie would break the game, let the server own it:"))
	}
	if len(properties[maybeClient]) > 0 {
		sections = append(sections,
			section(properties[maybeClient], "",
				"The scripts' text does not tell who has the authority over these properties. Only if that is a player can it set them:"),
			section(a.unclear(), "", "The import could not tell which nodes are given away here:"))
	}
	// Text cannot show every node that a running game puts in a call's reach, so no property goes unmentioned.
	if len(properties[hostOnly]) > 0 && len(a.given) > 0 {
		sections = append(sections, section(properties[hostOnly], "",
			"These properties seem to stay the host's. Check any whose node your code puts under one that it then gives to a player:"))
	}
	return sections
}

func section(findings []Finding, none, heading string) Section {
	if len(findings) == 0 {
		return Section{Heading: none}
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return strings.Compare(a.File, b.File) })
	return Section{heading, findings}
}

func openRPCs(m *manifest.Manifest) (findings []Finding) {
	for file, script := range m.Scripts {
		for _, rpc := range script.RPCs {
			if rpc.AnyPeer {
				findings = append(findings, Finding{File: file, Text: printable(signature(rpc)), rpc: rpc.Name})
			}
		}
	}
	return findings
}

func signature(rpc manifest.RPC) string {
	var args []string
	for _, arg := range rpc.Args {
		args = append(args, arg.Name+": "+arg.Type.String())
	}
	if rpc.Variadic {
		args = append(args, "...")
	}
	return rpc.Name + "(" + strings.Join(args, ", ") + ")"
}

func syncedProperties(a *authorities) map[writer][]Finding {
	spawner := hostOnly
	for _, scene := range a.m.Scenes {
		for i, node := range scene.Nodes {
			if node.Spawner != nil {
				spawner = max(spawner, a.writerOf(&scene.Nodes[i]))
			}
		}
	}
	findings := map[writer][]Finding{}
	for file, scene := range a.m.Scenes {
		for i, node := range scene.Nodes {
			if node.Synchronizer == nil || listedByInstance(a, scene, &scene.Nodes[i]) {
				continue
			}
			for _, p := range node.Synchronizer.Properties {
				by := a.writerOf(&scene.Nodes[i])
				if p.Mode == manifest.Never {
					by = min(by, spawner) // it is sent only in a spawn, which the engine takes only from the spawner's authority
				}
				if when := whenSynced(p); when != "" {
					name := strings.TrimPrefix(p.Node+":"+p.Name, ".:")
					text := fmt.Sprintf("%s: %s (%s; by %s)", name, p.Type, when, node.Path)
					findings[by] = append(findings[by], Finding{File: file, Text: printable(text), Node: node.Path})
				}
			}
		}
	}
	return findings
}

// listedByInstance reports whether a synchronizer comes unchanged from an instanced scene, so that a level
// with a hundred crates does not repeat the crate's properties a hundred times.
func listedByInstance(a *authorities, scene *manifest.Scene, node *manifest.Node) bool {
	return slices.ContainsFunc(scene.Nodes, func(outer manifest.Node) bool {
		inside, found := strings.CutPrefix(node.Path, outer.Path+"/")
		if !found || a.m.Scenes[outer.Instance] == nil {
			return false
		}
		original := a.m.Scenes[outer.Instance].Node(inside)
		return original != nil && original.Synchronizer != nil && a.writerOf(original) >= a.writerOf(node) &&
			slices.EqualFunc(original.Synchronizer.Properties, node.Synchronizer.Properties, func(a, b manifest.Property) bool {
				return a.Name == b.Name && whenSynced(a) == whenSynced(b)
			})
	})
}

func whenSynced(p manifest.Property) string {
	var when []string
	if p.Spawn {
		when = append(when, "spawn")
	}
	if p.Mode != manifest.Never {
		when = append(when, strings.ReplaceAll(p.Mode, "_", " "))
	}
	return strings.Join(when, ", ")
}
