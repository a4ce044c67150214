extends RefCounted
## Keeps a player connected: it shakes hands, notices a cut, resumes on a new link, and follows the room.

const DeemsterAssembly = preload("assembly.gd")
const DeemsterLink = preload("link.gd")
const DeemsterMessages = preload("../wire/messages.gd")
const DeemsterRoute = preload("route.gd")
const DeemsterSchema = preload("../wire/schema.gd")
const DeemsterTrust = preload("trust.gd")

signal welcomed(welcome: DeemsterSchema)
## A further WELCOME has come on the same link.
signal grown(welcome: DeemsterSchema)
signal snapshot_received(message: PackedByteArray)
## The link has gone, and another is being tried.
signal interrupted
## A message is about to end the session, move it, or begin it again.
signal ending
## It is over, for another cause than [method close].
signal ended(code: StringName, reason: String)

const _SILENCE: float = 5.0
## An attempt to resume gets less, if there is another address to try.
const _TURN_SILENCE: float = 2.0
const _RETRY: float = 0.25
## A client that a server has put off waits for up to this much longer, so that all do not come at once.
const _SPREAD: float = 1.75
## The same for one that keeps trying where it would have given up.
const _LATE_SPREAD: float = 4.0
## A client that has been put off keeps trying for this many times its grace.
const _RESTART_GRACES: float = 4.0

## These go in each HELLO.
var credential: String
var options: Dictionary
## What an earlier run has left. It goes in each HELLO until the first WELCOME.
var back: Dictionary
## Whether it goes on trying where it would give up on a server that is away.
var keep_trying: bool = false
## Why the last link ended, in words for people. It is empty after a WELCOME.
var trouble: String = ""

var _open_link: Callable
var _route: DeemsterRoute
var _game: String
var _link: DeemsterLink
var _assembly: DeemsterAssembly = DeemsterAssembly.new()
var _greeted: bool = false
## Whether the server is working on this link's HELLO, which grace does not cut short.
var _waiting: bool = false
var _live: bool = false
var _over: bool = false
var _heard_at: float = NAN
var _retry_at: float = 0.0
var _lost_at: float = 0.0
## The code with which a server has last put the client off, since the last WELCOME. It is empty if none has.
var _put_off_code: StringName = &""
## Its own, since a game may seed the global one alike on every machine.
var _jitter: RandomNumberGenerator = RandomNumberGenerator.new()
var _welcome: DeemsterSchema


## [param open_link] takes an address, and returns a new link to it.
func _init(open_link: Callable, route: DeemsterRoute, game: String) -> void:
	_open_link = open_link
	_route = route
	_game = game
	_link = open_link.call(route.address)


func poll(time: float) -> void:
	if _over:
		return
	if _welcome != null and not _live and not _waiting and not keep_trying and _is_overdue(time):
		_give_up()
		return
	if _link == null:
		if time < _retry_at:
			return
		_link = _open_link.call(_route.address)
	# Counting from the first poll keeps the loading of a scene from using up the wait.
	if is_nan(_heard_at):
		_heard_at = time
	if _keeps_secrets_back():
		return
	for message: PackedByteArray in _link.poll():
		_heard_at = time
		_receive(message, time)
		if _link == null:
			return
	if _link.state == DeemsterLink.State.ENDED or time - _heard_at > _patience():
		_lose(time)
	elif _link.state == DeemsterLink.State.OPEN and not _greeted and not _keeps_secrets_back():
		_greeted = true
		_link.send(_hello(), true)


## Drops the message unless the server has welcomed the present link.
func send(message: PackedByteArray, reliable: bool) -> void:
	if _live:
		_link.send(message, reliable)


## Leaves for good.
func close() -> void:
	send(PackedByteArray([DeemsterMessages.BYE]), true)
	vanish()


## Ends without leaving, so that the server keeps the player for its grace.
func vanish() -> void:
	_drop_link()
	_over = true


## Like [method close], but it returns the link open, for the caller to see its last messages off. That is null if the
## server has not welcomed it.
func leave() -> DeemsterLink:
	var link: DeemsterLink = null
	if _live:
		send(PackedByteArray([DeemsterMessages.BYE]), true)
		link = _link
		_link = null
		_live = false
	close()
	return link


## Ends the session rather than have its credential, token, key or ticket cross in the clear, and reports whether it has.
func _keeps_secrets_back() -> bool:
	if _greeted or not _link.exposes_secrets():
		return false
	var why: String = "could not connect to %s: %s" % [_route.address, DeemsterTrust.EXPOSED]
	push_error("Deemster: " + why)
	_end(DeemsterClose.UNREACHABLE, why)
	return true


func _patience() -> float:
	return _TURN_SILENCE if _welcome != null and not _live and _route.has_alternatives() else _SILENCE


func _hello() -> PackedByteArray:
	var token: String = "" if _welcome == null else _welcome.token
	return DeemsterMessages.hello(
		{"game": _game, "room": _route.choice, "ticket": _route.ticket, "resume": token, "credential": credential},
		options,
		back if _welcome == null else {}
	)


func _receive(message: PackedByteArray, time: float) -> void:
	var type: int = -1 if message.is_empty() else message[0]
	if type == DeemsterMessages.CLOSE or type == DeemsterMessages.MOVE or (type == DeemsterMessages.WELCOME and not _live):
		ending.emit()
		if _over:
			return
	match type:
		DeemsterMessages.SNAPSHOT:
			if _live:
				snapshot_received.emit(message)
		DeemsterMessages.PART:
			if _live:
				_take_part(message)
		DeemsterMessages.WAIT:
			_waiting = true
		DeemsterMessages.WELCOME:
			_take_welcome(_body(message))
		DeemsterMessages.MOVE:
			_take_move(_body(message), time)
		DeemsterMessages.SERVERS:
			_take_servers(_body(message).get("addresses"))
		DeemsterMessages.CLOSE:
			_take_close(_body(message), time)


## Only the code of a CLOSE decides whether the client tries again.
func _take_close(body: Dictionary, time: float) -> void:
	var code: StringName = _text(body.get("code"), DeemsterClose.REFUSED)
	var reason: String = _text(body.get("reason"), "the server closed the connection")
	if not DeemsterClose.is_passing(code) or (_welcome == null and not keep_trying):
		_live = false
		_end(code, reason)
		return
	_put_off_code = code
	trouble = reason
	_lose(time)


func _text(value: Variant, otherwise: String) -> String:
	return value if value is String and not value.is_empty() else otherwise


func _take_part(message: PackedByteArray) -> void:
	var whole: PackedByteArray = _assembly.add(message)
	if not _assembly.error.is_empty():
		_end(DeemsterClose.PROTOCOL, "the server sent a malformed part: " + _assembly.error)
	elif not whole.is_empty() and whole[0] == DeemsterMessages.SNAPSHOT:
		snapshot_received.emit(whole)


func _take_welcome(body: Dictionary) -> void:
	var version: Variant = body.get("version")
	if version is not float:
		_end(DeemsterClose.PROTOCOL, "the server sent a malformed welcome: it has no version")
		return
	if version != DeemsterMessages.VERSION:
		var versions: Array = [version, DeemsterMessages.VERSION]
		_end(DeemsterClose.VERSION, "the server speaks version %d of the protocol, and this client version %d" % versions)
		return
	var welcome: DeemsterSchema = DeemsterSchema.new(body)
	if (_welcome == null) if welcome.resumed else _live:
		welcome.error = "it was not expected"
	elif welcome.resumed and welcome.tables.size() < _welcome.tables.size():
		welcome.error = "it resumes with fewer tables"
	if not welcome.error.is_empty():
		_end(DeemsterClose.PROTOCOL, "the server sent a malformed welcome: " + welcome.error)
		return
	_welcome = welcome
	_put_off_code = &""
	trouble = ""
	_route.welcomed(welcome.room)
	if _live:
		grown.emit(welcome)
		return
	_live = true
	welcomed.emit(welcome)


func _take_move(body: Dictionary, time: float) -> void:
	var texts: Array = [body.get("address"), body.get("room"), body.get("ticket")].map(
		func(text: Variant) -> Variant: return "" if text == null else text
	)
	if body.is_empty() or not texts.all(func(text: Variant) -> bool: return text is String):
		_end(DeemsterClose.PROTOCOL, "the server sent a malformed move")
		return
	var refusal: String = _route.move(texts[0], texts[1], texts[2])
	if not refusal.is_empty():
		_end(DeemsterClose.PROTOCOL, refusal)
		return
	_resume(time)


func _take_servers(addresses: Variant) -> void:
	if addresses is Array and addresses.all(func(address: Variant) -> bool: return address is String):
		_route.learn(addresses)
	else:
		_end(DeemsterClose.PROTOCOL, "the server sent a malformed list of servers")


func _body(message: PackedByteArray) -> Dictionary:
	var json: JSON = JSON.new()
	if json.parse(message.slice(1).get_string_from_utf8()) == OK and json.data is Dictionary:
		return json.data
	return {}


func _lose(time: float) -> void:
	if _put_off_code.is_empty():
		trouble = _describe_loss()
	if _welcome == null and not keep_trying:
		_end(DeemsterClose.UNREACHABLE, trouble)
		return
	_route.turn()
	if _live:
		_resume(time)
	else:
		_drop_link()
		_retry_at = time + _RETRY
	if keep_trying and (_welcome == null or _is_overdue(time)):
		_retry_at = time + _RETRY + _LATE_SPREAD * _jitter.randf()
	elif not _put_off_code.is_empty():
		_retry_at = time + _RETRY + _SPREAD * _jitter.randf()


func _describe_loss() -> String:
	if _welcome != null:
		return "the connection to %s was lost" % _route.home
	return "could not connect to %s: %s" % [_route.address, "no server answered" if _link.error.is_empty() else _link.error]


func _is_overdue(time: float) -> bool:
	return time - _lost_at > _welcome.grace * (1.0 if _put_off_code.is_empty() else _RESTART_GRACES)


func _give_up() -> void:
	if _put_off_code.is_empty():
		_end(DeemsterClose.LOST, _describe_loss())
	else:
		_end(_put_off_code, trouble)


## Has the next poll open another link, and starts the grace.
func _resume(time: float) -> void:
	var was_live: bool = _live
	_drop_link()
	_retry_at = time
	_lost_at = time
	if was_live:
		interrupted.emit()


func _drop_link() -> void:
	if _link != null:
		_link.close()
	_link = null
	_assembly = DeemsterAssembly.new()
	_live = false
	_greeted = false
	_waiting = false
	_heard_at = NAN


func _end(code: StringName, reason: String) -> void:
	close()
	ended.emit(code, reason)
