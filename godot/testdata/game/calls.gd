extends "res://calls_base.gd"

var counts := {}


@rpc("any_peer", "reliable")
func say(text: String) -> void:
	Net.note(["say", text, "from", multiplayer.get_remote_sender_id()])


@rpc("any_peer", "call_local", "reliable")
func cheer(text: String) -> void:
	Net.note(["cheer", text, "from", multiplayer.get_remote_sender_id()])


@rpc("reliable")
func announce(text: String) -> void:
	Net.note(["announce", text])


@rpc("any_peer", "reliable")
func order(item: String, count := 2, at := Vector2(3, 4), rush := true) -> void:
	Net.note(["order", item, count, at, rush])


@rpc("any_peer", "reliable")
func total(label: String, ...numbers: Array) -> void:
	Net.note(["total", label, numbers])


@rpc("any_peer", "call_remote", "reliable")
func reliable_0(n: int) -> void:
	counts["reliable_0"] = n


@rpc("any_peer", "call_remote", "reliable", 3)
func reliable_3(n: int) -> void:
	counts["reliable_3"] = n


@rpc("any_peer", "call_remote", "unreliable_ordered")
func ordered_0(n: int) -> void:
	counts["ordered_0"] = n


@rpc("any_peer", "call_remote", "unreliable_ordered", 2)
func ordered_2(n: int) -> void:
	counts["ordered_2"] = n


@rpc("any_peer", "call_remote", "unreliable")
func unreliable_0(n: int) -> void:
	counts["unreliable_0"] = n


@rpc("any_peer", "call_remote", "unreliable", 1)
func unreliable_1(n: int) -> void:
	counts["unreliable_1"] = n
