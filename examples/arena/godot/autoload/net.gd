extends Node
## The connection. Choose the server with `-- --server=HOST:PORT` or `-- --server=ws://HOST:PORT`.

signal joined
signal left
signal status_changed

## This player's peer id, or 0 while there is no connection.
var me: int = 0
var address: String = "127.0.0.1:7000"
var status: String = ""

var _farewell: String = ""


func _ready() -> void:
	multiplayer.connected_to_server.connect(_on_connected)
	multiplayer.connection_failed.connect(_on_failed)
	multiplayer.server_disconnected.connect(_on_disconnected)
	for argument: String in OS.get_cmdline_user_args():
		if argument.begins_with("--server="):
			join(argument.trim_prefix("--server="))


func join(to: String) -> void:
	address = to
	_farewell = "The connection was lost"
	_set_status("Connecting to %s..." % address)
	# The port follows the last colon, since an IPv6 host such as [::1] has colons of its own.
	var parts: PackedStringArray = address.rsplit(":", true, 1)
	if address.begins_with("ws://") or address.begins_with("wss://"):
		var socket: WebSocketMultiplayerPeer = WebSocketMultiplayerPeer.new()
		_use(socket, socket.create_client(address))
	elif parts.size() == 2 and parts[1].is_valid_int():
		var enet: ENetMultiplayerPeer = ENetMultiplayerPeer.new()
		_use(enet, enet.create_client(parts[0].trim_prefix("[").trim_suffix("]"), parts[1].to_int()))
	else:
		_set_status("\"%s\" is not HOST:PORT or ws://HOST:PORT" % address)


## Seconds on this machine's clock. The server sends the time left, and autoloads keep the moment that it ends.
func now() -> float:
	return Time.get_ticks_msec() / 1000.0


func until(moment: float) -> float:
	return maxf(moment - now(), 0)


## False from the moment that the connection starts to close, which is before `left`.
func online() -> bool:
	return me != 0 and multiplayer.multiplayer_peer.get_connection_status() == MultiplayerPeer.CONNECTION_CONNECTED


@rpc("authority", "reliable")
func _notify_kicked(reason: String) -> void:
	_farewell = "Disconnected: %s" % reason


func _use(peer: MultiplayerPeer, created: Error) -> void:
	if created == OK:
		multiplayer.multiplayer_peer = peer
	else:
		_on_failed()


func _on_connected() -> void:
	me = multiplayer.get_unique_id()
	_set_status("Connected to %s" % address)
	joined.emit()


func _on_failed() -> void:
	_set_status("Could not connect to %s" % address)


func _on_disconnected() -> void:
	me = 0
	_set_status(_farewell)
	left.emit()


func _set_status(text: String) -> void:
	status = text
	status_changed.emit()
