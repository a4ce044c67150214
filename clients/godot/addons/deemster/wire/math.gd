extends RefCounted
## Turns Godot's math types into their numbers in wire order, and back.

## The Variant type and the count of numbers for each name that a schema's "as" can give.
const TYPES: Dictionary = {
	"Vector2": [TYPE_VECTOR2, 2],
	"Vector2i": [TYPE_VECTOR2I, 2],
	"Vector3": [TYPE_VECTOR3, 3],
	"Vector3i": [TYPE_VECTOR3I, 3],
	"Vector4": [TYPE_VECTOR4, 4],
	"Vector4i": [TYPE_VECTOR4I, 4],
	"Quaternion": [TYPE_QUATERNION, 4],
	"Color": [TYPE_COLOR, 4],
	"Plane": [TYPE_PLANE, 4],
	"Rect2": [TYPE_RECT2, 4],
	"Rect2i": [TYPE_RECT2I, 4],
	"AABB": [TYPE_AABB, 6],
	"Transform2D": [TYPE_TRANSFORM2D, 6],
	"Basis": [TYPE_BASIS, 9],
	"Transform3D": [TYPE_TRANSFORM3D, 12],
	"Projection": [TYPE_PROJECTION, 16],
}


static func build(type: int, n: Array) -> Variant:
	match type:
		TYPE_VECTOR2:
			return Vector2(n[0], n[1])
		TYPE_VECTOR3:
			return Vector3(n[0], n[1], n[2])
		TYPE_QUATERNION:
			return Quaternion(n[0], n[1], n[2], n[3])
		TYPE_COLOR:
			return Color(n[0], n[1], n[2], n[3])
		TYPE_VECTOR2I:
			return Vector2i(n[0], n[1])
		TYPE_VECTOR3I:
			return Vector3i(n[0], n[1], n[2])
		TYPE_VECTOR4:
			return _vector4(n, 0)
		TYPE_VECTOR4I:
			return Vector4i(n[0], n[1], n[2], n[3])
		TYPE_PLANE:
			return Plane(n[0], n[1], n[2], n[3])
		TYPE_RECT2:
			return Rect2(n[0], n[1], n[2], n[3])
		TYPE_RECT2I:
			return Rect2i(n[0], n[1], n[2], n[3])
		TYPE_AABB:
			return AABB(_vector3(n, 0), _vector3(n, 3))
		TYPE_TRANSFORM2D:
			return Transform2D(Vector2(n[0], n[1]), Vector2(n[2], n[3]), Vector2(n[4], n[5]))
		TYPE_BASIS:
			# The wire has rows, and the constructor takes columns.
			return Basis(_vector3(n, 0), _vector3(n, 3), _vector3(n, 6)).transposed()
		TYPE_TRANSFORM3D:
			return Transform3D(build(TYPE_BASIS, n), _vector3(n, 9))
	return Projection(_vector4(n, 0), _vector4(n, 4), _vector4(n, 8), _vector4(n, 12))


static func numbers(v: Variant) -> Array:
	match typeof(v):
		TYPE_VECTOR2, TYPE_VECTOR2I:
			return [v.x, v.y]
		TYPE_VECTOR3, TYPE_VECTOR3I:
			return [v.x, v.y, v.z]
		TYPE_VECTOR4, TYPE_VECTOR4I, TYPE_QUATERNION:
			return [v.x, v.y, v.z, v.w]
		TYPE_COLOR:
			return [v.r, v.g, v.b, v.a]
		TYPE_PLANE:
			return [v.x, v.y, v.z, v.d]
		TYPE_RECT2, TYPE_RECT2I, TYPE_AABB:
			return numbers(v.position) + numbers(v.size)
		TYPE_TRANSFORM2D:
			return numbers(v.x) + numbers(v.y) + numbers(v.origin)
		TYPE_BASIS:
			var rows: Basis = v.transposed()
			return numbers(rows.x) + numbers(rows.y) + numbers(rows.z)
		TYPE_TRANSFORM3D:
			return numbers(v.basis) + numbers(v.origin)
	return numbers(v.x) + numbers(v.y) + numbers(v.z) + numbers(v.w)


static func _vector3(n: Array, at: int) -> Vector3:
	return Vector3(n[at], n[at + 1], n[at + 2])


static func _vector4(n: Array, at: int) -> Vector4:
	return Vector4(n[at], n[at + 1], n[at + 2], n[at + 3])
