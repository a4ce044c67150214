extends Node
## A world's worker side. It obeys the gateway before the game's code in each physics tick, and commits after it.

const DeemsterLine = preload("line.gd")
const DeemsterStepper = preload("stepper.gd")

var is_welcome: bool = false

var _world: DeemsterWorld
var _line: DeemsterLine
var _epoch: int = 0
var _tick_rate: float
## The game's signals for the message in hand. They wait for its end, so that a handler finds a vehicle's riders too.
var _due: Array[Callable] = []
## The tokens of held objects whose type has no scene, by id. The gateway drops a worker that does not give one back.
var _sceneless: Dictionary[String, int] = {}

# What the next tick has to say. The first three are sets of ids.
var _born: Dictionary = {}
var _granted: Dictionary = {}
var _recalled: Dictionary = {}
var _jumps: Dictionary[String, Array] = {}
var _events: Array = []
var _messages: Array = []
var _removes: Array = []
var _travels: Dictionary[String, Array] = {}
var _applied: Dictionary = {}
var _stepped: Dictionary = {}
var _created: bool = false
var _failed_spawns: int = 0


func _init(world: DeemsterWorld, url: String, secret: String) -> void:
	_world = world
	_line = DeemsterLine.new(url, secret, world.worker_name)
	_line.received.connect(_obey_all)
	_line.lost.connect(_on_lost)
	process_mode = PROCESS_MODE_ALWAYS
	process_physics_priority = 1 << 30


func _enter_tree() -> void:
	get_tree().physics_frame.connect(_line.poll)


func _exit_tree() -> void:
	get_tree().physics_frame.disconnect(_line.poll)


func _physics_process(_delta: float) -> void:
	if is_welcome:
		_commit()


func spawn(type: String, values: Dictionary, parent: DeemsterObject) -> Node:
	var id: String = Crypto.new().generate_random_bytes(12).hex_encode()
	var object: DeemsterObject = _world._make(id, type, DeemsterObject.Role.HOLDER)
	if object == null:
		_failed_spawns += 1
		return null
	for property: StringName in values:
		if property not in object._body.names:
			push_error('Deemster: "%s" is not among the properties of a %s, which are %s' % [property, type, object._body.names])
		object._body.write(property, values[property])
	_born[id] = true
	object._move_under(parent, false)
	_world.spawned.emit(object.node)
	object.granted.emit(false, true)
	return object.node


## [param to] is empty, or has the id of the one body whose player gets it.
func note_jump(object: DeemsterObject) -> void:
	_jumps[object.id] = [object.id, object._token]


func note_event(object: DeemsterObject, event: String, args: Dictionary, to: Array = []) -> void:
	_events.append([object.id, event, args.duplicate(true)] + to)


func note_message(object: DeemsterObject, rooms: String, message: Dictionary, to: Dictionary) -> void:
	_messages.append([object.id, rooms, message.duplicate(true), to])


func note_travel(body: DeemsterObject, room: String) -> bool:
	if _travels.has(body.id):
		return false
	_travels[body.id] = [body.id, body._token, room]
	_recalled[body.id] = true
	return true


func note_removal(object: DeemsterObject) -> void:
	_jumps.erase(object.id)
	if _born.erase(object.id):
		_events = _events.filter(func(event: Array) -> bool: return event[0] != object.id)
		_messages = _messages.filter(func(message: Array) -> bool: return message[0] != object.id)
	else:
		_removes.append([object.id, object._token])


func _obey_all(commands: Array) -> void:
	for command: Variant in commands:
		if command is Array and not command.is_empty():
			_obey(command)
	var due: Array[Callable] = _due
	_due = []
	for step: Callable in due:
		step.call()


func _obey(command: Array) -> void:
	match command:
		["welcome", var terms, ..]:
			is_welcome = true
			_epoch = terms.get("epoch", 0)
			_tick_rate = terms.get("tick_rate", 0)
			_line.note_welcome()
		["create", ..]:
			_due.append(_create)
		["grant", var id, var type, var token, var props, var info, ..]:
			_grant(_load(id, type, props, DeemsterObject.Role.HOLDER), token, info)
			if _world._unusable.has(type):
				_sceneless[id] = token
				_granted[id] = true
		["copy", var id, var type, var props, ..]:
			_load(id, type, props, DeemsterObject.Role.COPY)
		["set", var id, var props, ..] when _world._objects.has(id):
			_change(_world._objects[id], props)
		["forget", var id, ..] when _world._objects.has(id):
			_world._drop(_world._objects[id])
		["unspawn", var id, ..] when _holds(id) and _world._objects[id]._token == 0:
			_world._drop(_world._objects[id])
		["recall", var id, ..]:
			_recalled[id] = true
		["action", var id, var number, var sender, var action, var seen, ..]:
			_due.append(_run.bind(id, number, sender, action, seen))
		["input", var id, var serial, var input, var seen, var presses, ..]:
			_due.append(_step.bind(id, serial, input, presses, seen))
		["message", var from, var message, ..]:
			_due.append(_world.message_received.emit.bind(from, message))
		["reset", var epoch, var reason, ..]:
			push_error("Deemster: the gateway refused a tick, and all of it is undone: %s" % reason)
			_forget_all()
			_epoch = epoch
		["warn", var text, ..]:
			push_warning("Deemster: %s" % text)
		["closed", var reason, ..]:
			_line.drop(reason)


## Has the game fill a new world. That happens once, so it is all or nothing.
func _create() -> void:
	var earlier: Dictionary = _born.duplicate()
	_failed_spawns = 0
	_world.created.emit()
	_created = _failed_spawns == 0
	if _created:
		return
	push_error("Deemster: a spawn has failed, so the world stays empty; it is created again when this worker restarts")
	for id: String in _born.keys():
		if not earlier.has(id) and _world._objects.has(id):
			note_removal(_world._objects[id])
			_world._drop(_world._objects[id])


## Gives an object a whole state and a role. It keeps the node that it has.
func _load(id: String, type: String, props: Dictionary, role: DeemsterObject.Role) -> DeemsterObject:
	if _removes.any(func(removal: Array) -> bool: return removal[0] == id):
		return null
	var object: DeemsterObject = _world._objects[id] if _world._objects.has(id) else _world._make(id, type, role)
	if object != null:
		object._set_role(role)
		object._replace(props)
		object._follow_state()
		# The engine tells physics of a new transform late, and a frozen body would first be swept there.
		if object.node.has_method(&"force_update_transform"):
			object.node.call(&"force_update_transform")
		_due.append(_announce.bind(id))
	return object


func _grant(object: DeemsterObject, token: int, info: Dictionary) -> void:
	if object != null:
		object._token = token
		object.identity = str(info.get("identity", ""))
		object.match_team = info.get("match_team", -1)
		object.failed_travel = info.get("failed_travel", {})
		_granted[object.id] = true
		_due.append(_greet.bind(object.id, info.get("login", false), info.get("new", false)))


func _change(object: DeemsterObject, props: Dictionary) -> void:
	object._take(props)
	if props.has("parent_id"):
		object._follow_state()
	_due.append(_announce.bind(object.id))


func _announce(id: String) -> void:
	if _world._objects.has(id):
		_world._objects[id]._announce()


func _greet(id: String, login: bool, new: bool) -> void:
	if _holds(id):
		_world._objects[id].granted.emit(login, new)


func _run(id: String, number: int, sender: Dictionary, action: Dictionary, seen: Variant) -> void:
	if _holds(id) and not _travels.has(id):
		_applied[id] = number
		_world._past.poses = {} if seen == null else seen
		_world._objects[id].action.emit(sender, action)
		_world._past.poses = {}


func _step(id: String, serial: int, input: Dictionary, presses: Array, seen: Variant) -> void:
	if not _holds(id) or _travels.has(id):
		return
	_stepped[id] = serial
	var body: DeemsterObject = _world._objects[id]
	if body._stepper == null:
		if serial == 1:
			push_error("Deemster: %s_def.json has an input, so give %s a _physics_step" % [body.type, body.node.scene_file_path])
		return
	input.make_read_only()
	_world._past.poses = {} if seen == null else seen
	for tick: int in DeemsterStepper.ticks_per_input(_tick_rate):
		body._step(input if tick == 0 else DeemsterStepper.released(input, presses), get_physics_process_delta_time(), false)
	_world._past.poses = {}


func _holds(id: String) -> bool:
	return _world._objects.has(id) and _world._objects[id].role == DeemsterObject.Role.HOLDER


func _commit() -> void:
	var born: Array[DeemsterObject] = []
	var writes: Array = []
	for object: DeemsterObject in _world._objects.values():
		if _born.has(object.id):
			born.append(object)
		elif object.role == DeemsterObject.Role.HOLDER:
			var changes: Dictionary = object._publish()
			if not changes.is_empty() or _granted.has(object.id):
				writes.append([object.id, object._token, changes])
	born.sort_custom(_is_above)
	# From the top down, or two that have changed places would for a moment each be under the other.
	if writes.any(func(write: Array) -> bool: return write[2].has("parent_id")):
		writes.sort_custom(func(a: Array, b: Array) -> bool: return _is_above(_world._objects[a[0]], _world._objects[b[0]]))
	var leaving: Array[DeemsterObject] = []
	for id: String in _recalled.keys().filter(_holds):
		leaving.append(_world._objects[id])
	var tick: Dictionary = {
		"epoch": _epoch,
		"spawns": born.map(func(object: DeemsterObject) -> Array: return [object.id, object.type, object._publish()]),
		"writes": writes,
		"jumps": _jumps.values(),
		"events": _events,
		"messages": _messages,
		"removes": _removes,
		"travels": _travels.values(),
		"applied": _applied,
		"stepped": _stepped,
		"released": leaving.map(func(object: DeemsterObject) -> Array: return [object.id, object._token]),
		"created": _created,
	}
	for id: String in _sceneless.keys():
		if _granted.has(id):
			tick.writes.append([id, _sceneless[id], {}])
		if _recalled.has(id):
			tick.released.append([id, _sceneless[id]])
			_sceneless.erase(id)
	_begin_tick()
	_line.send(tick)
	# All are copies before the game hears of any, so that a handler cannot write to one.
	var released: Array[DeemsterObject] = []
	for object: DeemsterObject in leaving:
		_release(object, released)
	for object: DeemsterObject in released:
		object.released.emit()


func _is_above(a: DeemsterObject, b: DeemsterObject) -> bool:
	return a._depth() < b._depth()


func _release(object: DeemsterObject, released: Array[DeemsterObject]) -> void:
	if object.role == DeemsterObject.Role.HOLDER:
		object._set_role(DeemsterObject.Role.COPY)
		released.append(object)
	for child: DeemsterObject in object._children():
		_release(child, released)


func _begin_tick() -> void:
	_born = {}
	_granted = {}
	_recalled = {}
	_jumps = {}
	_events = []
	_messages = []
	_removes = []
	_travels = {}
	_applied = {}
	_stepped = {}
	_created = false


func _on_lost() -> void:
	is_welcome = false
	_forget_all()


func _forget_all() -> void:
	for object: DeemsterObject in _world._objects.values():
		_world._drop(object)
	_due.clear()
	_sceneless.clear()
	_begin_tick()
