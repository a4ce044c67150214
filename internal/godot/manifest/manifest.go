// Package manifest is the file that `deemster godot import` writes: what a Godot project's scenes say
// about multiplayer. Users commit it, so every later release must read it.
package manifest

// Format is the version that this release writes.
const Format = 1

// Manifest describes one Godot project.
type Manifest struct {
	Format int `json:"format"`
	// Godot is the version of the engine that read the project, such as "4.6.3".
	Godot string `json:"godot"`
	// MainScene is a key of Scenes, or empty if the project has none.
	MainScene string `json:"main_scene,omitempty"`
	// Autoloads holds each autoload by name. A script autoload is a scene of one node.
	Autoloads map[string]*Scene `json:"autoloads,omitempty"`
	// Scenes holds each scene by its res:// path. No uid:// appears anywhere in a manifest.
	Scenes map[string]*Scene `json:"scenes"`
	// Scripts holds each script that has RPCs, by its res:// path.
	Scripts map[string]*Script `json:"scripts,omitempty"`
}

// Scene is a scene as it is once instantiated, with inherited and instanced scenes expanded.
type Scene struct {
	// Root is the name of the root node.
	Root string `json:"root"`
	// Nodes lists the root and every node that has a script, is the root of an instanced scene, or is a
	// spawner or a synchronizer, in the order in which they enter the tree.
	Nodes []Node `json:"nodes"`
}

// Node is one node of a scene. All node paths in a scene are clean and start at its root, which is ".".
// One that leaves the scene begins with "..", or with "/" if it was absolute.
type Node struct {
	Path  string `json:"path"`
	Class string `json:"class"`
	// Script is the res:// path of the node's script. It is a key of Scripts if the script has RPCs.
	Script       string        `json:"script,omitempty"`
	Spawner      *Spawner      `json:"spawner,omitempty"`
	Synchronizer *Synchronizer `json:"synchronizer,omitempty"`
}

// Spawner is a MultiplayerSpawner.
type Spawner struct {
	// Parent is the node that spawn_path names, or empty if that is unset.
	Parent string `json:"parent"`
	// Scenes is the auto spawn list, in order.
	Scenes []string `json:"scenes,omitempty"`
	// Limit is spawn_limit. Zero means none.
	Limit int `json:"limit,omitempty"`
}

// Synchronizer is a MultiplayerSynchronizer.
type Synchronizer struct {
	// Root is the node that root_path names.
	Root string `json:"root"`
	// Properties is the replication config, in order.
	Properties []Property `json:"properties,omitempty"`
}

// Replication modes of a Property.
const (
	Never    = "never"
	Always   = "always"
	OnChange = "on_change"
)

// Property is one entry of a replication config.
type Property struct {
	// Node is the node that has the property.
	Node string `json:"node"`
	// Name is the property, with any subnames: "position", or "position:x".
	Name  string `json:"name"`
	Type  Type   `json:"type,omitzero"`
	Spawn bool   `json:"spawn"`
	Mode  string `json:"mode"`
}

// Type is a declared type. Names are those of GDScript's type_string: "int", "Vector2", "Array".
// An empty name means that any Variant will do.
type Type struct {
	Name string `json:"name,omitempty"`
	// Key and Element are set for a typed Dictionary or Array.
	Key     string `json:"key,omitempty"`
	Element string `json:"element,omitempty"`
	// Initial is the type of an untyped property's first value, unless that is null. It is only a hint.
	Initial string `json:"initial,omitempty"`
}

// Script is a script with RPCs.
type Script struct {
	// RPCs includes inherited ones and is sorted by name, so that an index is a method id.
	RPCs []RPC `json:"rpcs"`
}

// Transfer modes of an RPC.
const (
	Reliable          = "reliable"
	Unreliable        = "unreliable"
	UnreliableOrdered = "unreliable_ordered"
)

// RPC is one @rpc method.
type RPC struct {
	Name      string `json:"name"`
	AnyPeer   bool   `json:"any_peer"`
	CallLocal bool   `json:"call_local"`
	Transfer  string `json:"transfer"`
	Channel   int    `json:"channel,omitempty"`
	Args      []Arg  `json:"args,omitempty"`
}

// Arg is one parameter of an RPC.
type Arg struct {
	Name string `json:"name"`
	Type Type   `json:"type,omitzero"`
	// Default is the default value as var_to_bytes writes it, in hex. It is empty for a required argument.
	Default string `json:"default,omitempty"`
}
