extends Node
## Plays in level.tscn: it runs about and shoots at where the target is shown, and counts what happens.

const SHOT_EVERY = 0.025
## In milliseconds, as in tally_test.go.
const STALL = 100
const SETTLE = 1000

var room
var spawner
var result = {presses = 0, moved_at_once = 0, ticks = 0, corrections = 0, round_trip = 0.0}

var _random = RandomNumberGenerator.new()
var _dir = Vector2.ZERO
var _turn_at = 0.0
var _shoot_at = 0.0
var _drawn_at = 0
var _stalled_at = 0


func _ready():
	_random.seed = 1


func _process(_delta):
	var now = Time.get_ticks_msec()
	if now - _drawn_at > STALL:
		_stalled_at = now
	_drawn_at = now
	result.ticks = room._session.inputs.last_number()
	result.corrections = room.corrections.filter(func(distance): return distance > 0.01).size()
	result.round_trip = room.round_trip
	if room.now >= _turn_at:
		_turn()
	if room.now >= _shoot_at and result.ticks > 30:
		_shoot_at = room.now + SHOT_EVERY
		_shoot()


func _turn():
	_turn_at = room.now + _random.randf_range(0.1, 0.4)
	var node = spawner.node_of(room.me())
	var before = node.position
	var was_still = _dir == Vector2.ZERO
	_dir = Vector2.from_angle(_random.randf() * TAU) if was_still or _random.randf() < 0.5 else Vector2.ZERO
	room.input("Move", {dir = _dir})
	if was_still:
		result.presses += 1
		result.moved_at_once += int((node.position - before).dot(_dir) > 0.0)


func _shoot():
	var target = room.all("Target")[0]
	var stalled = _drawn_at - _stalled_at < SETTLE
	room.ask("Shoot", {at = target, aim = target.shown.pos, clock = target.shown.clock, stalled = stalled})
