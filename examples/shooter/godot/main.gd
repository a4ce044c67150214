extends Node2D
## Joins a server and asks it to shoot. The rules run on the server, which spawns all that is seen.
##
## Choose the server with `-- --server=HOST:PORT` or `-- --server=ws://HOST:PORT`.

const REFUSALS: Dictionary[String, String] = {"cooldown": "The gun is still reloading"}
## The codes of the closings that a later try gets over. After a kick or a ban, the game stays out.
const PASSING: Array[String] = ["stopping", "unavailable", "busy"]

var server: String = "127.0.0.1:7500"
var connected: bool = false
## Why the game is not connected, and whether to try again.
var trouble: String = "No server answers"
var is_passing: bool = true

@onready var status: Label = $Hud/Status
@onready var refusal: Label = $Hud/Refusal
## It runs while there is no connection. Left to itself, ENet waits for half a minute before it gives up.
@onready var retry: Timer = $Retry


func _ready() -> void:
	for argument: String in OS.get_cmdline_user_args():
		if argument.begins_with("--server="):
			server = argument.trim_prefix("--server=")

	multiplayer.connected_to_server.connect(_on_connected_to_server)
	multiplayer.server_disconnected.connect(_on_server_disconnected)
	retry.timeout.connect(_on_retry_timeout)
	$Hud/Refusal/Timer.timeout.connect(refusal.hide)
	status.text = "Connecting to %s..." % server
	_join()


func _process(_delta: float) -> void:
	if connected and Input.is_action_just_pressed("ui_accept"):
		request_shoot.rpc_id(1)


## The server answers this. It is declared here because Godot can only call an RPC that it knows.
@rpc("any_peer", "call_local", "reliable")
func request_shoot() -> void:
	pass


@rpc("authority", "reliable")
func show_refusal(_request: String, code: String) -> void:
	refusal.text = REFUSALS.get(code, "Refused: " + code)
	refusal.show()
	$Hud/Refusal/Timer.start()


## The server calls this just before it closes the connection.
@rpc("authority", "reliable")
func warn_of_closing(reason: String, code: String) -> void:
	trouble = "Disconnected: " + reason
	is_passing = code in PASSING


func _join() -> void:
	# The port follows the last colon, since an IPv6 host such as [::1] has colons of its own.
	var parts: PackedStringArray = server.rsplit(":", true, 1)
	if server.begins_with("ws://") or server.begins_with("wss://"):
		var socket: WebSocketMultiplayerPeer = WebSocketMultiplayerPeer.new()
		_use(socket, socket.create_client(server))
	elif parts.size() == 2 and parts[1].is_valid_int():
		var enet: ENetMultiplayerPeer = ENetMultiplayerPeer.new()
		_use(enet, enet.create_client(parts[0].trim_prefix("[").trim_suffix("]"), parts[1].to_int()))
	else:
		status.text = "\"%s\" is not HOST:PORT or ws://HOST:PORT" % server


func _use(peer: MultiplayerPeer, created: Error) -> void:
	if created == OK:
		multiplayer.multiplayer_peer = peer
	retry.start()


func _on_connected_to_server() -> void:
	connected = true
	trouble = "The server is gone"
	status.text = "Connected to %s" % server
	retry.stop()


func _on_server_disconnected() -> void:
	connected = false
	status.text = trouble
	if is_passing:
		retry.start()


func _on_retry_timeout() -> void:
	status.text = "%s. Trying %s again..." % [trouble, server]
	_join()
