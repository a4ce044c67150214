extends Node
## This player's mana and stamina.

const FULL: float = 100

var mana: int = 0
var stamina: int = 0


@rpc("authority", "reliable")
func _broadcast_energy(new_mana: int, new_stamina: int) -> void:
	mana = new_mana
	stamina = new_stamina
