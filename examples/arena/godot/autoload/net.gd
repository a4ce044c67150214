extends Node
## The connection. Choose the server with `-- --server=HOST:PORT` or `-- --server=ws://HOST:PORT`.

signal joined
signal left
signal status_changed
signal refused(request: String, code: String)

## The codes of the closings that a later try gets over. After a kick, or from a full room, the player has to press Connect.
const PASSING: Array[String] = ["stopping", "unavailable", "busy"]
const RETRY_SECONDS: float = 3.0

## This player's peer id, or 0 while there is no connection.
var me: int = 0
var address: String = "127.0.0.1:7500"
var status: String = ""

## Why the game is not connected, and whether to try again.
var _trouble: String = ""
var _is_passing: bool = true
## It runs while there is no connection. Left to itself, ENet waits for half a minute before it gives up.
var _retry: Timer = Timer.new()


func _ready() -> void:
	multiplayer.connected_to_server.connect(_on_connected)
	multiplayer.server_disconnected.connect(_on_disconnected)
	_retry.timeout.connect(_on_retry_timeout)
	add_child(_retry)
	for argument: String in OS.get_cmdline_user_args():
		if argument.begins_with("--server="):
			join(argument.trim_prefix("--server="))


func join(to: String) -> void:
	address = to
	_trouble = "No server answers"
	_is_passing = true
	_set_status("Connecting to %s..." % address)
	_open()


## Seconds on this machine's clock. The server sends the time left, and autoloads keep the moment that it ends.
func now() -> float:
	return Time.get_ticks_msec() / 1000.0


func until(moment: float) -> float:
	return maxf(moment - now(), 0)


## False from the moment that the connection starts to close, which is before `left`.
func online() -> bool:
	return me != 0 and multiplayer.multiplayer_peer.get_connection_status() == MultiplayerPeer.CONNECTION_CONNECTED


@rpc("authority", "reliable")
func _notify_kicked(reason: String, code: String) -> void:
	_trouble = "The room is full" if reason == "full" else "Disconnected: " + reason
	_is_passing = code in PASSING


@rpc("authority", "reliable")
func _notify_refused(request: String, code: String) -> void:
	refused.emit(request, code)


func _open() -> void:
	# The port follows the last colon, since an IPv6 host such as [::1] has colons of its own.
	var parts: PackedStringArray = address.rsplit(":", true, 1)
	if address.begins_with("ws://") or address.begins_with("wss://"):
		var socket: WebSocketMultiplayerPeer = WebSocketMultiplayerPeer.new()
		_use(socket, socket.create_client(address))
	elif parts.size() == 2 and parts[1].is_valid_int():
		var enet: ENetMultiplayerPeer = ENetMultiplayerPeer.new()
		_use(enet, enet.create_client(parts[0].trim_prefix("[").trim_suffix("]"), parts[1].to_int()))
	else:
		_retry.stop()
		_set_status("\"%s\" is not HOST:PORT or ws://HOST:PORT" % address)


func _use(peer: MultiplayerPeer, created: Error) -> void:
	if created == OK:
		multiplayer.multiplayer_peer = peer
	_retry.start(RETRY_SECONDS)


func _on_connected() -> void:
	me = multiplayer.get_unique_id()
	_trouble = "The server is gone"
	_retry.stop()
	_set_status("Connected to %s" % address)
	joined.emit()


func _on_disconnected() -> void:
	me = 0
	_set_status(_trouble)
	if _is_passing:
		_retry.start(RETRY_SECONDS)
	left.emit()


func _on_retry_timeout() -> void:
	_set_status("%s. Trying again..." % _trouble)
	_open()


func _set_status(text: String) -> void:
	status = text
	status_changed.emit()
