## Each method keeps its arguments, for a test to compare with what it sent.
extends Node

var got: Variant


@rpc("any_peer", "reliable")
func scalars(a: bool, b: int, c: int, d: float, e: float, f: String, g: StringName, h: NodePath) -> void:
	got = [a, b, c, d, e, f, g, h]


@rpc("any_peer", "reliable")
func vectors(a: Vector2, b: Vector2i, c: Vector3, d: Vector3i, e: Vector4, f: Vector4i, g: Quaternion, h: Color) -> void:
	got = [a, b, c, d, e, f, g, h]


@rpc("any_peer", "reliable")
func shapes(a: Rect2, b: Rect2i, c: Transform2D, d: Plane, e: AABB, f: Basis, g: Transform3D, h: Projection) -> void:
	got = [a, b, c, d, e, f, g, h]


@rpc("any_peer", "reliable")
func handles(a: RID, b: Callable, c: Signal) -> void:
	got = [a, b, c]


@rpc("any_peer", "reliable")
func packed_numbers(a: PackedByteArray, b: PackedInt32Array, c: PackedInt64Array, d: PackedFloat32Array, e: PackedFloat64Array) -> void:
	got = [a, b, c, d, e]


@rpc("any_peer", "reliable")
func packed_others(a: PackedStringArray, b: PackedVector2Array, c: PackedVector3Array, d: PackedVector4Array, e: PackedColorArray) -> void:
	got = [a, b, c, d, e]


@rpc("any_peer", "reliable")
func typed(a: Array[int], b: Array[Vector2], c: Dictionary[String, int], d: Array[Dictionary]) -> void:
	got = [a, b, c, d]


@rpc("any_peer", "reliable")
func untyped(a: Array, b: Dictionary, c: Dictionary) -> void:
	got = [a, b, c]


@rpc("any_peer", "reliable")
func loose(a, b) -> void:
	got = [a, b]


@rpc("any_peer", "reliable")
func blob(a: PackedByteArray) -> void:
	got = [a]


@rpc("any_peer", "reliable")
func names(a: int, b: String, c: NodePath, d: int) -> void:
	got = [a, b, c, d]


@rpc("any_peer", "reliable")
func times(a: float, b: float) -> void:
	got = [a, b]
