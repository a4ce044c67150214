extends RefCounted
## Builds a message.

const _INT_MAX: int = 0x7FFFFFFFFFFFFFFF

var data: PackedByteArray = PackedByteArray()


func u8(value: int) -> void:
	data.append(value)


## A negative number stands for the one of 2^63 or more that has its bits.
func u(value: int) -> void:
	if value < 0:
		data.append((value & 127) | 128)
		value = ((value & _INT_MAX) >> 7) | (1 << 56)
	while value > 127:
		data.append((value & 127) | 128)
		value >>= 7
	data.append(value)


func s(value: int) -> void:
	u(value * 2 if value >= 0 else ~(value * 2))


func u32(value: int) -> void:
	data.encode_u32(_grow(4), value)


func f32(value: float) -> void:
	data.encode_float(_grow(4), value)


func f64(value: float) -> void:
	data.encode_double(_grow(8), value)


func bytes(value: PackedByteArray) -> void:
	u(value.size())
	data.append_array(value)


func _grow(size: int) -> int:
	data.resize(data.size() + size)
	return data.size() - size
