package typegen

import "strings"

// takenByLibraries are types that a game's code has in scope beside its own, so that using the same name would be ambiguous: all of the
// client's, and those of .NET, Unity and Godot that a game's type is likely to be named as.
const takenByLibraries = `Deemster System Microsoft Godot Unity UnityEngine
	BodyStep CloseCode CloseReason Cooldown Entity EntityRef GuestKey IEvent IInput IMapped INamed IRequest IRow ITransport ListedRoom Mapper Peer
	PredictedBody Properties Quat Reply Room RoomList RoomOptions Status Tick Variant VariantType Vec2 Vec3 WorldObject WorldObjects
	Action Array Attribute Boolean Buffer Byte Char Console Convert DateTime Decimal Delegate Directory Double Enum Environment Exception File
	Guid Index Lock Math Monitor Object Path Random Range Single Stream String Task Thread TimeSpan Timeout Timer Tuple Type Uri Version
	Animation Application Camera Color Component Control Cursor Debug Engine EntityId Error Event GameObject Image Input InputEvent Joint Key
	Label Light Material Mesh Motion Node Physics Ping Plane Pose Ray Rect Resource Screen Signal Space Sprite Terrain Texture Time
	Touch Transform Tree Window`

// takenByStructs are the members that every struct inherits.
const takenByStructs = "Equals Finalize GetHashCode GetType MemberwiseClone ReferenceEquals ToString"

// csName is a name in PascalCase, which no keyword is. The compiler takes neither letters beyond 16 bits nor very long names.
func csName(name string) string {
	narrow := strings.Map(func(r rune) rune {
		if r > 0xffff {
			return ' '
		}
		return r
	}, name)
	runes := []rune(pascal(narrow))
	return string(runes[:min(len(runes), 100)])
}

// takenByKeywords are the words that no parameter may be.
const takenByKeywords = `abstract as base bool break byte case catch char checked class const continue decimal default delegate do double else
	enum event explicit extern false finally fixed float for foreach goto if implicit in int interface internal is lock long namespace new null
	object operator out override params private protected public readonly ref return sbyte sealed short sizeof stackalloc static string struct
	switch this throw true try typeof uint ulong unchecked unsafe ushort using virtual void volatile while`

// csParameter is a name in camelCase.
func csParameter(name string) string {
	name = csName(name)
	first := words(name)[0]
	return strings.ToLower(first) + name[len(first):]
}
