extends Node

## Over the internet a login needs this: TLSOptions.client() for a server with a domain. Null is for a LAN.
var tls: TLSOptions

var _to_send: Array = []
var _credential: String = ""


func _ready() -> void:
	(multiplayer as SceneMultiplayer).peer_authenticating.connect(_on_authenticating)


func join_by_path(server: String, choice: String) -> void:
	var peer: WebSocketMultiplayerPeer = WebSocketMultiplayerPeer.new()
	peer.create_client("%s://%s/rooms/%s" % ["ws" if tls == null else "wss", server, choice], tls)
	multiplayer.multiplayer_peer = peer


func join_by_auth(host: String, port: int, auth: String, credential: String = "") -> void:
	var scene: SceneMultiplayer = multiplayer
	scene.multiplayer_peer = null
	scene.auth_callback = Callable()
	scene.auth_timeout = 0.0 if auth.begins_with("room:queue/") else 30.0
	_credential = credential
	_to_send = [auth, credential].filter(func(text: String) -> bool: return text != "")
	if not _to_send.is_empty():
		scene.auth_callback = _on_answer
	var peer: ENetMultiplayerPeer = ENetMultiplayerPeer.new()
	peer.create_client(host, port)
	if tls != null and peer.host.dtls_client_setup(host, tls) != OK:
		push_error("DTLS could not be set up")
		return
	scene.multiplayer_peer = peer


func join_anywhere(server: String, choice: String, credential: String = "") -> void:
	var http: HTTPRequest = HTTPRequest.new()
	http.timeout = 30.0
	if tls != null:
		http.set_tls_options(tls)
	add_child(http)
	var url: String = "%s://%s/deemster/rooms/%s" % ["http" if tls == null else "https", server, choice]
	var reply: Array = [HTTPRequest.RESULT_CANT_CONNECT, 0, [], PackedByteArray()]
	if http.request(url, [], HTTPClient.METHOD_POST) == OK:
		reply = await http.request_completed
	http.queue_free()
	var text: String = reply[3].get_string_from_utf8()
	if reply[1] != 200:
		print("Refused: ", text if reply[1] != 0 else "no answer")
		return
	var seat: Dictionary = JSON.parse_string(text)
	join_by_auth(seat.host, int(seat.port), seat.auth, credential)


func _on_authenticating(_id: int) -> void:
	for text: String in _to_send:
		(multiplayer as SceneMultiplayer).send_auth(1, text.to_utf8_buffer())


func _on_answer(_id: int, answer: PackedByteArray) -> void:
	var text: String = answer.get_string_from_utf8()
	if text == "ok":
		(multiplayer as SceneMultiplayer).complete_auth(1)
	elif text.begins_with("{"): # its room is on another server
		var seat: Dictionary = JSON.parse_string(text)
		join_by_auth.call_deferred(seat.host, int(seat.port), seat.auth, _credential)
	else:
		print("Refused: ", text)
