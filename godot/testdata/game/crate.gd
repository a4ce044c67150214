extends "res://thing.gd"

var hp := 0
var wood := ""
var at_ready := []


func _ready() -> void:
	super()
	at_ready = [get("position"), hp, wood]


@rpc("any_peer", "reliable")
func kick(force: int) -> void:
	Net.note([name, "kick", force])


@rpc("reliable")
func dent(depth: int) -> void:
	Net.note([name, "dent", depth])
