## State that is sent by RPC, as many games do.
extends Node


@rpc("reliable")
func score(owner: int, points: int) -> void:
	Net.note(["score", owner, points])


@rpc("reliable")
func score_gone(owner: int) -> void:
	Net.note(["score_gone", owner])


@rpc("reliable")
func purse(gold: int) -> void:
	Net.note(["purse", gold])


@rpc("reliable")
func item_added(item: String) -> void:
	Net.note(["item_added", item])


@rpc("reliable")
func item_removed(item: String) -> void:
	Net.note(["item_removed", item])


@rpc("reliable")
func slot_set(index: int, name: String, count: int) -> void:
	Net.note(["slot_set", index, name, count])


@rpc("reliable")
func slot_cleared(index: int) -> void:
	Net.note(["slot_cleared", index])


@rpc("reliable")
func price_set(key: String, value: int) -> void:
	Net.note(["price_set", key, value])


@rpc("reliable")
func price_removed(key: String) -> void:
	Net.note(["price_removed", key])


@rpc("reliable")
func round_began(phase: String, left: float) -> void:
	Net.note(["round_began", phase, left])
