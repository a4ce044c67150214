class_name DeemsterRoom
extends Node
## A connection to a Deemster server, and the entities that this player sees there.
##
## It updates itself before other nodes' [method Node._process], also while the tree is paused. Its signals tell of
## other entities as their moment is drawn, which is [member delay] after the server's word has come.

signal status_changed(status: DeemsterRoom.Status)
## The player has joined a room afresh: at first, after travelling, or because it could not resume. The entities that
## it had have been removed, and this room's are about to spawn.
signal arrived(room_name: String)
signal spawned(entity: DeemsterEntity)
## What an entity shows has reached a change of a field.
signal changed(entity: DeemsterEntity, field: StringName, value: Variant, old: Variant)
signal owner_changed(entity: DeemsterEntity, old: int)
signal parent_changed(entity: DeemsterEntity, old: int)
## It was teleported or has a new parent, and is shown there from this frame on.
signal jumped(entity: DeemsterEntity)
## [param from] is the player whose request is being relayed, or 0.
signal event_received(event: StringName, value: Dictionary, from: int)
## State authority has moved. A [param holder] of 0 is the server.
signal authority_changed(entity: DeemsterEntity, holder: int, token: int)
## The server's result differed from the prediction.
signal corrected(entity: DeemsterEntity, distance: float)
## The server did not keep a value from [method DeemsterEntity.report].
signal overruled(entity: DeemsterEntity, field: StringName)
signal removed(entity: DeemsterEntity)
## The last thing in each [method update]: every entity shows its values for this frame.
signal updated
## What this player's own entities show has changed between updates.
signal _redrawn(entity: DeemsterEntity)

enum Status { CLOSED, CONNECTING, CONNECTED, RECONNECTING }

const _Connection = preload("net/connection.gd")
const _Encoder = preload("wire/encoder.gd")
const _ENetLink = preload("net/enet_link.gd")
const _Farewell = preload("net/farewell.gd")
const _Fit = preload("wire/fit.gd")
const _GuestKey = preload("net/guest_key.gd")
const _Holder = preload("session/holder.gd")
const _Link = preload("net/link.gd")
const _Memory = preload("net/memory.gd")
const _Requests = preload("session/requests.gd")
const _RoomList = preload("net/room_list.gd")
const _Route = preload("net/route.gd")
const _Schema = preload("wire/schema.gd")
const _Session = preload("session/session.gd")
const _Timeline = preload("session/timeline.gd")
const _Type = preload("wire/type.gd")
const _WebSocketLink = preload("net/websocket_link.gd")

## "host:port" or "dtls://host:port" for ENet, or a "ws://" or "wss://" URL. An encrypted one may end in # and the fingerprint
## that the server prints. A public address has to be an encrypted one, or to end in "#insecure".
@export var address: String = "127.0.0.1:7000"
## The name of the game that the server must be running. Empty accepts any.
@export var game: String = ""
## The room to join: a kind ("match"), a name ("match/friday"), a new one ("match/new") or a code ("code/K7QX2M").
## Empty is the default room, or where the player's save last was.
@export var choice: String = ""
## Properties that the room is to have, and arguments for each join: bools, numbers and strings, by name.
@export var options: Dictionary = {}
## Whether to call [method connect_to_server] when the node is ready.
@export var auto_connect: bool = false
## Whether a game that quits or crashes, and starts again within the server's grace, is the same player in the same room.
## The secret for that is kept in [code]user://[/code]. Without it, quitting leaves the room.
@export var come_back: bool = true
## Whether to wait for a server that is away, stopping or busy, however long that takes. The [member status] stays
## CONNECTING or RECONNECTING meanwhile. A kick, a ban and the like still close the room. Set it before connecting.
@export var keep_trying: bool = false
## Fixes [member delay], in seconds. 0 has it follow the link.
@export_range(0.0, 1.0, 0.001, "suffix:s") var fixed_delay: float = 0.0:
	set(seconds):
		fixed_delay = minf(seconds, _Timeline.MAX_DELAY) if seconds > 0.0 else 0.0

## What to log in with: [method guest_key] or a JWT, as the server asks. Each later connection presents it, so a
## token may be replaced before it expires. With [member auto_connect], set it in any node's [method Node._ready].
var credential: String = "":
	set(value):
		credential = value
		if _connection != null:
			_connection.credential = value
## Whom to trust at an address without a fingerprint. On ENet, setting it turns DTLS on. It holds for every server of a cluster.
var tls_options: TLSOptions
var status: DeemsterRoom.Status = Status.CLOSED
## What to tell the player about the connection, in English. It is empty while the room is connected.
var status_text: String:
	get:
		return _describe_status()
## Why the room closed, in words for people.
var reason: String = ""
## Why the room closed, as one of the constants of [DeemsterClose]. It is empty while the room has not.
var close_code: StringName = &""
## The name of the room that this player is in, such as "match/K7QX2M", or empty while it is in none.
var room_name: String:
	get:
		return "" if _session == null else _session.schema.room
## What others join this room by, with the choice [code]"code/" + room_code[/code]. Empty if it has no code.
var room_code: String:
	get:
		return "" if _session == null else _session.schema.code
## This player's id, or -1 while it has none.
var peer: int:
	get:
		return -1 if _session == null else _session.schema.peer
## The room's clock in seconds. A cooldown field holds the time on it at which the cooldown ends.
var now: float:
	get:
		return 0.0 if _session == null else _session.clock.now
## Whether the server has paused the room.
var paused: bool:
	get:
		return _session != null and _session.clock.paused
## In seconds, smoothed. It is 0 until it has been measured.
var round_trip: float:
	get:
		return 0.0 if _session == null else _session.clock.round_trip
## How many seconds after its arrival the server's word on other entities is drawn.
var delay: float:
	get:
		return 0.0 if _session == null else _session.clock.timeline.delay / _session.clock.rate

var _connection: DeemsterRoom._Connection
var _session: DeemsterRoom._Session
var _fit: DeemsterRoom._Fit = _Fit.new()
## Null without [member come_back].
var _memory: DeemsterRoom._Memory
## The choice that the connection was made with.
var _chosen: String = ""
var _farewells: Array[DeemsterRoom._Farewell] = []
var _steps: Dictionary = {}
var _tick_steps: Dictionary = {}
## The name and value of the input that is held, for the next session.
var _held: Array = []
var _holder: DeemsterRoom._Holder = _Holder.new()
var _time: float = 0.0
var _updating: bool = false


# Unlike _init, _ready and _process, this still runs when a script that extends the room has its own.
func _notification(what: int) -> void:
	match what:
		NOTIFICATION_PARENTED:
			if process_mode == PROCESS_MODE_INHERIT:
				process_mode = PROCESS_MODE_ALWAYS
			if process_priority == 0:
				process_priority = -1000
		NOTIFICATION_READY:
			set_process(true)
			if auto_connect:
				connect_to_server()
		NOTIFICATION_PROCESS:
			update()
		NOTIFICATION_PREDELETE:
			_abandon()


## Returns this machine's key for a server that lets guests in. It is made once, and kept in [code]user://[/code].
## Each [param profile] has its own, so that two players can share a machine.
static func guest_key(profile: String = "") -> String:
	return _GuestKey.of(profile)


## Joins the room, after closing any session that is open. [param to] replaces [member address].
## [signal status_changed] tells how it went.
func connect_to_server(to: String = "") -> void:
	close()
	if _connection != null:
		return # a callback has connected already
	if not to.is_empty():
		address = to
	reason = ""
	close_code = &""
	_connection = _Connection.new(_open_link, _Route.new(address, choice), game)
	_fit.aim(address)
	_chosen = choice
	_memory = _Memory.new(address) if come_back else null
	if _memory != null:
		_connection.back = _memory.recall(choice)
	_connection.credential = credential
	_connection.keep_trying = keep_trying
	_connection.options = options.duplicate()
	_connection.welcomed.connect(_on_welcomed)
	_connection.grown.connect(_on_grown)
	_connection.snapshot_received.connect(_on_snapshot)
	_connection.ending.connect(_catch_up)
	_connection.interrupted.connect(_set_status.bind(Status.RECONNECTING))
	_connection.ended.connect(_close)
	_set_status(Status.CONNECTING)


## Asks the server at [member address] for the open rooms of a kind, or of all kinds. It needs no session. Await it:
## the answer's [code]value.rooms[/code] has the [code]name[/code], [code]kind[/code], [code]taken[/code] and
## [code]seats[/code] of each, and any [code]properties[/code]. A name is a [member choice]. With [param where], only
## rooms that have those properties are listed.
func list_rooms(kind: String = "", where: Dictionary = {}) -> DeemsterAnswer:
	return await _RoomList.fetch(self, address, tls_options, kind, where)


## Leaves the room. As on every closing, the entities are removed and pending requests end with
## [constant DeemsterAnswer.CLOSED]. The server still runs those, and the room's next updates see to it that they arrive.
func close() -> void:
	_close(DeemsterClose.LEFT, "closed by the game")


## Reads the network, takes the steps that are due, and emits the signals. A room in the tree does this
## by itself.
func update() -> void:
	if not _farewells.is_empty():
		_farewells = _farewells.filter(func(farewell: DeemsterRoom._Farewell) -> bool: return farewell.poll(_read_clock()))
	if _updating or _connection == null:
		return
	_updating = true
	_time = _read_clock()
	_holder.begin_frame()
	var connection: DeemsterRoom._Connection = _connection # outlives a callback that closes the room
	connection.poll(_time)
	var session: DeemsterRoom._Session = _session
	if session != null:
		session.suspend(_holder.has_stopped())
		session.advance(_time, status == Status.CONNECTED)
	_updating = false
	updated.emit()


## Returns null if this player does not see such an entity. It finds one that has yet to appear too, since a newest
## [member DeemsterEntity.state] may name it.
func entity(id: int) -> DeemsterEntity:
	if _session == null:
		return null
	if _session.teller.appeared.has(id):
		return _session.teller.appeared[id]
	return _session.world.by_id[id].entity if _session.world.by_id.has(id) else null


## Returns the entities of a table that there are at the moment which is drawn, by rising id.
func all(table: StringName) -> Array[DeemsterEntity]:
	var found: Array[DeemsterEntity] = []
	_use("table " + table)
	var ids: Array = [] if _session == null else _session.teller.appeared.keys()
	ids.sort()
	for id: int in ids:
		var candidate: DeemsterEntity = _session.teller.appeared[id]
		if candidate.table == table:
			found.append(candidate)
	return found


## Returns the entity of a table that this player owns, the oldest if there are several, or null.
func mine(table: StringName) -> DeemsterEntity:
	var found: DeemsterEntity = null
	_use("table " + table)
	for candidate: DeemsterEntity in [] if _session == null else _session.world.owned.values():
		if candidate.table == table and _session.teller.appeared.has(candidate.id) and (found == null or candidate.id < found.id):
			found = candidate
	return found


## Sends a request, which the server runs once even across a reconnection. Await it to learn how it ended;
## by then its changes have been applied, and saved if its handler waits for that. Fields that are left out are
## zero, and a ref is an entity or its id. [param to] is the one recipient of a relayed request.
## [br][br]
## A request that does not fit the schema, or is too large for the server, logs an error and ends at once with
## [constant DeemsterAnswer.INVALID].
func ask(request: StringName, value: Dictionary = {}, to: int = 0) -> DeemsterAnswer:
	if _session == null:
		return DeemsterAnswer.new(DeemsterAnswer.CLOSED, "the room is not connected")
	var type: DeemsterRoom._Type = _session.schema.request(request)
	var problem: String = _session.schema.misuse(request, false)
	var encoded: DeemsterRoom._Encoder = null
	if problem.is_empty():
		encoded = _Encoder.new(type, value, request)
		problem = encoded.error if to >= 0 else "%d is not a player to send %s to" % [to, request]
	if problem.is_empty():
		problem = _session.schema.oversize(request, encoded.data)
	if not problem.is_empty():
		_complain(problem)
	if not _use_request(request, false, value) or not problem.is_empty():
		return DeemsterAnswer.new(DeemsterAnswer.INVALID, reason if problem.is_empty() else problem)
	if not type.unreliable and _session.requests.is_full():
		return DeemsterAnswer.new(DeemsterAnswer.RATE, "too many requests are waiting for the server")
	var pending: DeemsterRoom._Requests.DeemsterPending = _session.ask(type, to, encoded.data)
	if pending == null:
		return DeemsterAnswer.new(DeemsterAnswer.UNKNOWN, "an unreliable request is not answered")
	await pending.settled
	return pending.answer


## Predicts the entities that an input drives. [param step] is called as
## [code]step(state: Dictionary, input: Dictionary, delta: float)[/code], and edits the state as the server's
## handler does. It runs many times for one input, so it must do nothing else. To check a cooldown, spawn or emit, it takes
## a [DeemsterTick] as a fourth argument.
func predict(input_name: StringName, step: Callable) -> void:
	_steps[input_name] = step
	if _session != null:
		_complain(_session.schema.misuse(input_name, true))
		_use_request(input_name, true, {})


## Predicts what each tick does to this player's entities of a table, as for a projectile that a step has spawned.
## [param step] is called as [code]step(state: Dictionary, delta: float, tick: DeemsterTick)[/code].
func predict_ticks(table: StringName, step: Callable) -> void:
	_tick_steps[table] = step
	if _session != null and _session.schema.tables.all(func(type: DeemsterRoom._Type) -> bool: return type.name != table):
		_complain('the game has no table "%s"' % table)
	_use("table " + table)


## Holds an input, which is sent in every step until another replaces it. Null lets go of it. Predicted
## entities, and their nodes, show its effect before this returns an [enum @GlobalScope.Error]. A press is pressed when it
## changes from false to true, and is then true in exactly one tick.
## [br][br]
## The input stops when the script that holds it does. One that is given in every frame stops when the calls do, and any
## other while the tree is paused. With [param by], it is held exactly while that node is in the tree and can process.
func input(input_name: StringName, value: Variant, by: Node = null) -> int:
	_holder.note([input_name, value], by)
	if _session != null:
		_session.suspend(false)
	return _hold(input_name, value)


func _hold(input_name: StringName, value: Variant) -> int:
	if _session == null:
		_held = [] if value == null else [input_name, value]
		return OK
	var is_misused: bool = _complain(_session.schema.misuse(input_name, true))
	if not _use_request(input_name, true, value) or is_misused:
		return ERR_INVALID_PARAMETER
	var type: DeemsterRoom._Type = _session.schema.request(input_name)
	var session: DeemsterRoom._Session = _session # outlives a callback that closes the room
	var old: Array = session.inputs.coming()
	if value == null:
		if _session.inputs.held == null or _session.inputs.held.type != type:
			return OK
		_session.inputs.held = null
		_held = []
	else:
		var encoded: DeemsterRoom._Encoder = _Encoder.new(type, value, input_name)
		if _complain(encoded.error):
			return ERR_INVALID_PARAMETER
		session.hold(type, encoded.data)
		_held = [input_name, session.inputs.held.value]
	if session.inputs.coming() == old:
		return OK
	session.turn_from(old)
	for owned: DeemsterEntity in session.world.owned.values():
		_redrawn.emit(owned)
	return OK


## Notes that the game uses a declaration, such as "table Fighter". If that does not fit, it closes the room and returns false.
func _use(declaration: String) -> bool:
	return _session == null or _fits(_fit.use(declaration))


## Is [method _use] for a request or an input, with the fields that the game gives.
func _use_request(request: StringName, as_input: bool, value: Variant) -> bool:
	var type: DeemsterRoom._Type = _session.schema.request(request)
	if type != null:
		as_input = not type.drives.is_empty()
	if not _use(("input " if as_input else "request ") + request):
		return false
	for field: Variant in value if value is Dictionary and type != null else {}:
		if type.field(str(field)) == null:
			return _fits('%s has no field "%s"' % [request, field])
	return true


func _fits(problem: String) -> bool:
	if not problem.is_empty():
		_close(DeemsterClose.OUTDATED, "the client does not fit the game: " + problem)
	return problem.is_empty()


## Logs a problem, and reports whether there was one.
func _complain(problem: String) -> bool:
	if not problem.is_empty():
		push_error("Deemster: " + problem)
	return not problem.is_empty()


func _read_clock() -> float:
	return Time.get_ticks_usec() / 1e6


func _open_link(to: String) -> DeemsterRoom._Link:
	if _Route.is_websocket(to):
		return _WebSocketLink.new(to, tls_options)
	return _ENetLink.new(to, tls_options)


func _on_welcomed(welcome: DeemsterRoom._Schema) -> void:
	if welcome.resumed:
		_on_grown(welcome)
		_session.resume()
	else:
		if not _fits(_fit.learn(welcome.source)):
			return
		if _memory != null:
			_memory.keep({"key": welcome.back_key, "room": welcome.room, "choice": _chosen})
		var connection: DeemsterRoom._Connection = _connection
		_end_session("the player has joined a room afresh")
		if _connection != connection:
			return # a callback has closed the room
		_session = _Session.new(self, _connection, welcome, _steps, _time)
		for input_name: StringName in _steps:
			predict(input_name, _steps[input_name])
		for table: StringName in _tick_steps:
			predict_ticks(table, _tick_steps[table])
		if not _held.is_empty():
			_hold(_held[0], _held[1])
		if _connection != connection:
			return # those do not fit
	_set_status(Status.CONNECTED)
	if _session != null and not welcome.resumed:
		arrived.emit(welcome.room)


## The last events come before the end that they lead to.
func _catch_up() -> void:
	var session: DeemsterRoom._Session = _session # outlives a callback that closes the room
	if session != null:
		session.teller.tell_until(INF)


func _on_grown(welcome: DeemsterRoom._Schema) -> void:
	_session.schema.grow(welcome.tables)


func _on_snapshot(message: PackedByteArray) -> void:
	var session: DeemsterRoom._Session = _session # outlives a callback that closes the room
	var problem: String = session.apply(message, _time)
	if not problem.is_empty():
		_close(DeemsterClose.PROTOCOL, "the server sent a malformed snapshot: " + problem)


func _close(code: StringName, why: String) -> void:
	if _connection == null:
		return
	_leave(code != DeemsterClose.UNREACHABLE and not DeemsterClose.is_passing(code))
	_held = []
	reason = why
	close_code = code
	status = Status.CLOSED
	_end_session(why)
	if _connection == null:
		status_changed.emit(Status.CLOSED)


func _leave(is_gone: bool) -> void:
	if _memory != null:
		_memory.close(is_gone)
	var is_underway: bool = _session != null and _session.send_last_frame()
	var link: DeemsterRoom._Link = _connection.leave()
	_connection = null
	if link != null and is_underway:
		_farewells.append(_Farewell.new(link, _read_clock()))
	elif link != null:
		link.close()


## Closes a room that is being freed. It emits no signal, but wakes whoever awaits a request.
func _abandon() -> void:
	if _connection != null and _memory != null and _is_quitting():
		if _session != null:
			_session.send_last_frame()
		_connection.vanish()
		_connection = null
	elif _connection != null:
		_leave(true)
	for farewell: DeemsterRoom._Farewell in _farewells:
		farewell.close()
	var session: DeemsterRoom._Session = _session
	_session = null
	if session != null:
		session.requests.fail_all("the room was freed")


static func _is_quitting() -> bool:
	var tree: SceneTree = Engine.get_main_loop() as SceneTree
	return tree == null or tree.root == null or not tree.root.is_inside_tree()


func _end_session(why: String) -> void:
	var session: DeemsterRoom._Session = _session
	_session = null
	if session != null:
		session.end(why)


func _describe_status() -> String:
	if status == Status.CONNECTED:
		return ""
	if _connection == null:
		return "Not connected" if reason.is_empty() else "Disconnected: " + reason
	var trouble: String = _connection.trouble
	return "Connecting…" if trouble.is_empty() else "%s%s. Trying again…" % [trouble[0].to_upper(), trouble.substr(1)]


func _set_status(next: DeemsterRoom.Status) -> void:
	status = next
	status_changed.emit(next)
