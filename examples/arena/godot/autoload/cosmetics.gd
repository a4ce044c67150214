extends Node
## What this client decides by itself. Each call shows here at once, and the server relays it to the others.

signal stepped(id: int)
signal flashed(id: int, angle: float)
signal emoted(id: int, index: int)

const EMOTES: Array[String] = ["Hello!", "Help!", "Well played"]


func step() -> void:
	_relay_footstep.rpc()


func flash(angle: float) -> void:
	_relay_muzzle_flash.rpc(angle)


func emote(index: int) -> void:
	_relay_emote.rpc(index)


@rpc("any_peer", "call_local", "unreliable")
func _relay_footstep() -> void:
	stepped.emit(multiplayer.get_remote_sender_id())


@rpc("any_peer", "call_local", "unreliable")
func _relay_muzzle_flash(angle: float) -> void:
	flashed.emit(multiplayer.get_remote_sender_id(), angle)


@rpc("any_peer", "call_local", "unreliable")
func _relay_emote(index: int) -> void:
	emoted.emit(multiplayer.get_remote_sender_id(), index)
