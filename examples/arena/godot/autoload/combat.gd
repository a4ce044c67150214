extends Node
## Asks for attacks, and hears of hits. The tests here only spare the server a request that it would refuse.

signal hit(attacker: int, target: int, damage: int, fatal: bool)


## Returns the catalogue's entry for the equipped weapon, which is empty if there is none.
func weapon() -> Dictionary:
	return Shop.wares.get(Inventory.weapons.get(Net.me, ""), {})


func attack(power: int) -> void:
	var ware: Dictionary = weapon()
	if ware.is_empty() or Net.until(Inventory.reloaded_at) > 0:
		return
	if Energy.mana < ware.mana * power or Energy.stamina < ware.stamina * power:
		Net.refused.emit("Attack", "resource")
		return
	Inventory.reloaded_at = Net.now() + ware.every * power
	Cosmetics.flash(Aim.direction.angle())
	var target: Node2D = Aim.in_line()
	if target:
		var from: Vector2 = Movement.fighter(Net.me).position
		var aim: Vector2 = from + (target.position - from).project(Aim.direction)
		_client_request_attack.rpc_id(1, str(target.name), Inventory.equipped, power, aim)


@rpc("any_peer", "reliable")
func _client_request_attack(_target: String, _weapon: int, _power: int, _aim: Vector2) -> void:
	pass


@rpc("authority", "reliable")
func _broadcast_hit(attacker: int, target: int, damage: int, fatal: bool) -> void:
	hit.emit(attacker, target, damage, fatal)
