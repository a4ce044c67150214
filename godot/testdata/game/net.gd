## Connects, and keeps a line for all that happens to this client.
extends Node

var heard := []
var peers := []
var state := "offline"
var pongs := 0
var compression := ENetConnection.COMPRESS_NONE
var tls: TLSOptions
var web := WebSocketMultiplayerPeer.new()


func join(api: MultiplayerAPI, address: String) -> void:
	state = "connecting"
	api.connected_to_server.connect(func(): state = "connected")
	api.connection_failed.connect(func(): state = "failed")
	api.server_disconnected.connect(func(): state = "closed")
	api.peer_connected.connect(func(id): peers.append(id))
	api.peer_disconnected.connect(func(id): peers.append(-id))
	api.peer_packet.connect(func(id, data): note(["bytes", data.get_string_from_utf8(), "from", id]))
	if address.begins_with("ws"):
		web.handshake_timeout = 60
		web.create_client(address, tls)
		api.multiplayer_peer = web
		return
	var peer := ENetMultiplayerPeer.new()
	peer.create_client(address.get_slice(":", 0), address.get_slice(":", 1).to_int())
	peer.host.compress(compression)
	# ENet otherwise discards unreliable messages at the sender when the machine is busy.
	api.connected_to_server.connect(func(): peer.get_peer(1).throttle_configure(5000, 32, 0))
	api.multiplayer_peer = peer


func note(words: Array) -> void:
	heard.append(" ".join(words.map(func(word): return str(word))))
	print(heard[-1].left(200))


## Returns once the server has handled what was sent on channel 0, and all that it sent there before has come.
func round_trip() -> void:
	var before := pongs
	ping.rpc_id(1)
	while pongs == before:
		await get_tree().process_frame


@rpc("any_peer", "reliable")
func ping() -> void:
	pass


@rpc("reliable")
func pong() -> void:
	pongs += 1


@rpc("reliable")
func kicked(reason: String) -> void:
	note(["kicked:", reason])
