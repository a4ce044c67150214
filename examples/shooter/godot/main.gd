extends Node2D
## Joins a server and asks it to shoot. The rules run on the server, which spawns all that is seen.
##
## Choose the server with `-- --server=HOST:PORT` or `-- --server=ws://HOST:PORT`.

const DEFAULT_SERVER: String = "127.0.0.1:7000"

var server: String = DEFAULT_SERVER
var connected: bool = false

@onready var status: Label = $Hud/Status


func _ready() -> void:
	for argument: String in OS.get_cmdline_user_args():
		if argument.begins_with("--server="):
			server = argument.trim_prefix("--server=")

	multiplayer.connected_to_server.connect(_on_connected_to_server)
	multiplayer.connection_failed.connect(_on_connection_failed)
	multiplayer.server_disconnected.connect(_on_server_disconnected)
	status.text = "Connecting to %s..." % server
	if server.begins_with("ws://") or server.begins_with("wss://"):
		_join_with_websocket()
	else:
		_join_with_enet()


func _process(_delta: float) -> void:
	if connected and Input.is_action_just_pressed("ui_accept"):
		request_shoot.rpc_id(1)


## The server answers this. It is declared here because Godot can only call an RPC that it knows.
@rpc("any_peer", "call_local", "reliable")
func request_shoot() -> void:
	pass


func _join_with_enet() -> void:
	# The port follows the last colon, since an IPv6 host such as [::1] has colons of its own.
	var parts: PackedStringArray = server.rsplit(":", true, 1)
	if parts.size() != 2 or not parts[1].is_valid_int():
		status.text = "\"%s\" is not HOST:PORT or ws://HOST:PORT" % server
		return
	var host: String = parts[0].trim_prefix("[").trim_suffix("]")
	var peer: ENetMultiplayerPeer = ENetMultiplayerPeer.new()
	if peer.create_client(host, parts[1].to_int()) == OK:
		multiplayer.multiplayer_peer = peer
	else:
		_on_connection_failed()


func _join_with_websocket() -> void:
	var peer: WebSocketMultiplayerPeer = WebSocketMultiplayerPeer.new()
	if peer.create_client(server) == OK:
		multiplayer.multiplayer_peer = peer
	else:
		_on_connection_failed()


func _on_connected_to_server() -> void:
	connected = true
	status.text = "Connected to %s" % server


func _on_connection_failed() -> void:
	status.text = "Could not connect to %s" % server


func _on_server_disconnected() -> void:
	connected = false
	status.text = "The server left"
