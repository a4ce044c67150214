extends Node2D
## A shooter with a host of its own, as a beginner would write it. It knows nothing of Deemster, but for how it starts to host.
##
## Host with `-- --server`. Join with `-- --join=HOST:PORT` or `-- --join=ws://HOST:PORT`.

const PLAYER: PackedScene = preload("res://player.tscn")

var address: String = "127.0.0.1:7500"

@onready var status: Label = $Hud/Status
## It runs while there is no connection. Left to itself, ENet waits for half a minute before it gives up.
@onready var retry: Timer = $Retry


func _ready() -> void:
	for argument: String in OS.get_cmdline_user_args():
		if argument == "--server":
			host()
			return
		if argument.begins_with("--join="):
			address = argument.trim_prefix("--join=")
	multiplayer.connected_to_server.connect(_on_connected_to_server)
	multiplayer.server_disconnected.connect(_on_server_disconnected)
	retry.timeout.connect(join)
	retry.start()
	status.text = "Waiting for a server at %s..." % address
	join()


func host() -> void:
	var peer: ENetMultiplayerPeer = ENetMultiplayerPeer.new()
	peer.set_bind_ip("127.0.0.1")
	peer.create_server(int(OS.get_environment("DEEMSTER_HOST_PORT")))
	multiplayer.multiplayer_peer = peer
	multiplayer.peer_connected.connect(_on_peer_connected)
	multiplayer.peer_disconnected.connect(_on_peer_disconnected)


func join() -> void:
	if address.contains("://"):
		var web: WebSocketMultiplayerPeer = WebSocketMultiplayerPeer.new()
		web.create_client(address)
		multiplayer.multiplayer_peer = web
	else:
		var peer: ENetMultiplayerPeer = ENetMultiplayerPeer.new()
		peer.create_client(address.get_slice(":", 0), address.get_slice(":", 1).to_int())
		multiplayer.multiplayer_peer = peer


func _on_connected_to_server() -> void:
	status.text = "Connected to %s" % address
	retry.stop()


func _on_server_disconnected() -> void:
	status.text = "The server is gone. Trying %s again..." % address
	retry.start()


func _on_peer_connected(id: int) -> void:
	var player: Node = PLAYER.instantiate()
	player.name = str(id)
	$Players.add_child(player)
	print("Player %d has joined" % id)


func _on_peer_disconnected(id: int) -> void:
	$Players.get_node(str(id)).queue_free()
