extends Node
## Chat goes through the server, which filters it and decides who hears it.

signal heard(speaker: int, text: String)
signal changed

var muted_until: float = 0
var ignored: Array[int] = []


func _ready() -> void:
	Net.left.connect(func() -> void: ignored.clear())


func say(text: String) -> void:
	_client_request_say.rpc_id(1, text)


func ignore(id: int, on: bool) -> void:
	_client_request_ignore.rpc_id(1, id, on)


@rpc("any_peer", "reliable")
func _client_request_say(_text: String) -> void:
	pass


@rpc("any_peer", "reliable")
func _client_request_ignore(_id: int, _on: bool) -> void:
	pass


@rpc("authority", "reliable")
func _broadcast_line(speaker: int, text: String) -> void:
	heard.emit(speaker, text)


@rpc("authority", "reliable")
func _broadcast_muted(seconds_left: float) -> void:
	muted_until = Net.now() + seconds_left


@rpc("authority", "reliable")
func _broadcast_ignored_added(id: int) -> void:
	ignored.append(id)
	changed.emit()


@rpc("authority", "reliable")
func _broadcast_ignored_removed(id: int) -> void:
	ignored.erase(id)
	changed.emit()
