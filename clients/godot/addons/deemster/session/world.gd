extends RefCounted
## The entities that a client has. It reads a snapshot's records, removals and events whole, and
## afterwards announces them in the protocol's order.

const Clock = preload("clock.gd")
const Decoder = preload("../wire/decoder.gd")
const Reader = preload("../wire/reader.gd")
const Schema = preload("../wire/schema.gd")
const Seat = preload("seat.gd")
const Type = preload("../wire/type.gd")

const _INT_MAX: int = 0x7FFFFFFFFFFFFFFF
const _MAX_SEAT: int = 1 << 40


class Event:
	var name: StringName
	var from: int
	var reply: int
	var value: Dictionary


# What the next 11 bits start with, or 0 if that is a longer number. The low four bits of an entry are the
# number's length, and the rest a gap, or a miss plus 32. Reading bit by bit would be most of the cost.
static var _gaps: PackedInt32Array = _short_numbers(false)
static var _misses: PackedInt32Array = _short_numbers(true)

## Every entity's seat, by id.
var by_id: Dictionary = {}
## The entities that this player owns, by id.
var owned: Dictionary = {}
## Those of the last snapshot that are not skipped.
var events: Array[Event] = []

var _room: DeemsterRoom
var _schema: Schema
var _clock: Clock
## By number. An Array would let the server choose its size.
var _seats: Dictionary = {}
## The ids that the game has not heard of yet, as keys.
var _new: Dictionary = {}
var _touched: PackedInt64Array = PackedInt64Array()
var _leaving: PackedInt64Array = PackedInt64Array()


func _init(room: DeemsterRoom, schema: Schema, clock: Clock) -> void:
	_room = room
	_schema = schema
	_clock = clock


## Reads all that follows a snapshot's header. After a failure the world is fit only for [method clear].
func read(from: Reader, step: int, baseline: int, previous: int) -> void:
	events = []
	_touched.clear()
	_leaving.clear()
	from.open_bits()
	_read_records(from, step, baseline, previous, false)
	_read_records(from, step, baseline, previous, true)
	_read_removals(from)
	var count: int = from.count()
	while count > 0 and from.error.is_empty():
		_read_event(from, step, previous)
		count -= 1


## Announces new entities, and then changes.
func announce() -> void:
	var ids: Array = _new.keys()
	ids.sort()
	for id: int in ids:
		if _new.erase(id):
			_room.spawned.emit(by_id[id].entity)
	_touched.sort()
	for id: int in _touched:
		var seat: Seat = by_id.get(id)
		if seat == null:
			return # a callback has closed the room
		seat.announce(_room)


func announce_removals() -> void:
	_remove(_leaving)


## Removes every entity. It may be called from any callback.
func clear() -> void:
	for id: int in _new:
		by_id.erase(id)
	_new.clear()
	_seats.clear()
	_remove(PackedInt64Array(by_id.keys()))
	owned.clear()


static func _short_numbers(as_misses: bool) -> PackedInt32Array:
	var table: PackedInt32Array = PackedInt32Array()
	table.resize(2048)
	for zeros: int in 6:
		var length: int = 2 * zeros + 1
		for rest: int in 1 << zeros:
			var number: int = (1 << zeros) - 1 + rest
			for bits: int in range((2 * rest + 1) << zeros, 2048, 1 << length):
				table[bits] = (Reader.signed(number) + 32 if as_misses else number) * 16 + length
	return table


func _read_records(from: Reader, step: int, baseline: int, previous: int, thinned: bool) -> void:
	var count: int = from.g()
	var gaps: PackedInt32Array = _gaps
	var misses: PackedInt32Array = _misses
	var bits: PackedByteArray = from.bits
	var at: int = from.bit_at
	var end: int = from.bit_end
	var number: int = -1
	if count < 0 or count > end - at:
		from.fail("it has fewer records than it says")
		return
	for _record: int in count:
		# At least 56 bits: a gap, the form and four misses.
		var window: int = (bits.decode_s64(at >> 3) & _INT_MAX) >> (at & 7)
		var gap: int = gaps[window & 2047]
		window >>= gap & 15
		if gap != 0 and window & 1 == 1 and not thinned:
			var seat: Seat = _seats.get(number + 1 + (gap >> 4))
			var taken: int = 0 if seat == null else seat.try_move(window >> 1, misses, step, baseline, previous)
			if taken > 0:
				number += 1 + (gap >> 4)
				at += (gap & 15) + 1 + taken
				_touched.append(seat.id)
				if at > end:
					from.fail("its bits end early")
					return
				continue
		from.bit_at = at
		number = _next_seat(from, number)
		_read_record(from, number, step, baseline, previous, thinned)
		if not from.error.is_empty():
			return
		at = from.bit_at
	from.bit_at = at


func _read_record(from: Reader, number: int, step: int, baseline: int, previous: int, thinned: bool) -> void:
	var seat: Seat = _seats.get(number)
	var moved: bool = from.bit() == 1
	if not moved and from.bit() == 0:
		seat = _read_whole(from, number, step)
	elif seat == null:
		from.fail("a record is for an empty seat")
	elif moved:
		seat.read_move(from, step, baseline)
	else:
		seat.read_change(from, step, baseline)
	if not from.error.is_empty():
		return
	seat.finish(step, previous, thinned)
	_touched.append(seat.id)
	if seat.entity.owner == _schema.peer:
		owned[seat.id] = seat.entity
	else:
		owned.erase(seat.id)


func _read_whole(from: Reader, number: int, step: int) -> Seat:
	var id: int = from.count()
	var table: Type = _kind(from, _schema.tables)
	var seat: Seat = by_id.get(id)
	if _seats.get(number, seat) != seat or (seat != null and seat.entity._type != table):
		from.fail("a whole record is for another entity than its seat has")
	if not from.error.is_empty():
		return null
	if seat == null:
		seat = _new_seat(from, id, table)
		if seat == null:
			return null
		_add(seat)
	# An entity that left the view and came back may get a new seat before its old one is removed.
	_seats.erase(seat.number)
	_seats[number] = seat
	seat.number = number
	seat.read_whole(from, step)
	return seat


func _read_removals(from: Reader) -> void:
	var count: int = from.g()
	var number: int = -1
	while count != 0 and from.error.is_empty():
		count -= 1
		number = _next_seat(from, number)
		if _seats.has(number):
			_leaving.append(_seats[number].id)
			_seats.erase(number)


func _read_event(from: Reader, step: int, previous: int) -> void:
	var is_news: bool = step - from.count() > previous
	var type: Type = _kind(from, _schema.events)
	var event: Event = Event.new()
	event.from = from.count()
	event.reply = from.count()
	var ghost_size: int = from.count()
	var outer: int = from.enter(ghost_size)
	if ghost_size > 0 and is_news:
		_read_ghost(from, step)
	from.leave(outer)
	if not from.error.is_empty() or not from.afford(1, type.weight):
		return
	event.name = type.name
	event.value = Decoder.value(from, type)
	if is_news:
		events.append(event)


func _read_ghost(from: Reader, step: int) -> void:
	var id: int = from.count()
	var table: Type = _kind(from, _schema.tables)
	var seat: Seat = null if table == null or by_id.has(id) else _new_seat(from, id, table)
	if seat != null:
		seat.read_whole(from, step)
		_add(seat)
		_leaving.append(id)


func _new_seat(from: Reader, id: int, table: Type) -> Seat:
	if not from.afford(1, table.fields.size() + table.stepped_parts):
		return null
	return Seat.new(DeemsterEntity.new(_room, _clock, table, id, _schema.peer), table, _clock)


func _add(seat: Seat) -> void:
	by_id[seat.id] = seat
	_new[seat.id] = true


func _next_seat(from: Reader, last: int) -> int:
	var gap: int = from.g()
	return last + 1 + gap if gap >= 0 and gap < _MAX_SEAT - last else from.fail("a seat's number is too large")


func _kind(from: Reader, list: Array[Type]) -> Type:
	var kind: int = from.count()
	if kind >= list.size():
		from.fail("it has a kind that the schema lacks")
	return list[kind] if from.error.is_empty() else null


func _remove(ids: PackedInt64Array) -> void:
	ids.sort()
	ids.reverse()
	for id: int in ids:
		if by_id.has(id):
			var entity: DeemsterEntity = by_id[id].entity
			by_id.erase(id)
			owned.erase(id)
			entity.exists = false
			entity.removed.emit()
			_room.removed.emit(entity)
