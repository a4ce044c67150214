extends "link.gd"
## A link on WebSocket.

## The protocol's largest message. Godot's default of 64 KiB would drop the connection at a big snapshot.
const _BUFFER: int = 16 << 20

var _socket: WebSocketPeer = WebSocketPeer.new()


func _init(url: String, tls: TLSOptions) -> void:
	_socket.supported_protocols = ["deemster"]
	_socket.inbound_buffer_size = _BUFFER
	_socket.outbound_buffer_size = _BUFFER
	if _socket.connect_to_url(url, tls) != OK:
		_end("the address is not a valid URL")


func poll() -> Array[PackedByteArray]:
	var messages: Array[PackedByteArray] = []
	if state == State.ENDED:
		return messages
	_socket.poll()
	while _socket.get_available_packet_count() > 0:
		messages.append(_socket.get_packet())
	match _socket.get_ready_state():
		WebSocketPeer.STATE_OPEN:
			state = State.OPEN
		WebSocketPeer.STATE_CLOSED:
			_end(_socket.get_close_reason())
	return messages


func send(message: PackedByteArray, _reliable: bool) -> void:
	if state == State.OPEN and _socket.get_ready_state() == WebSocketPeer.STATE_OPEN:
		_socket.send(message)


func close() -> void:
	if state != State.ENDED:
		_socket.close()
	state = State.ENDED
