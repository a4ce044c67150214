extends Node
## This player's bag, and the kind of weapon that each player holds.

signal changed

const BAG_SIZE: int = 6

## The kind of each item, by its id.
var items: Dictionary[int, String] = {}
var equipped: int = 0
var reloaded_at: float = 0
var weapons: Dictionary[int, String] = {}


func _ready() -> void:
	Net.left.connect(func() -> void: items.clear())
	Lobby.member_left.connect(func(id: int) -> void: weapons.erase(id))


func equip(item: int) -> void:
	_client_request_equip.rpc_id(1, item)


func drink(item: int) -> void:
	_client_request_drink.rpc_id(1, item)


@rpc("any_peer", "reliable")
func _client_request_equip(_item: int) -> void:
	pass


@rpc("any_peer", "reliable")
func _client_request_drink(_item: int) -> void:
	pass


@rpc("authority", "reliable")
func _broadcast_item(item: int, kind: String) -> void:
	items[item] = kind
	changed.emit()


@rpc("authority", "reliable")
func _broadcast_item_gone(item: int) -> void:
	items.erase(item)
	changed.emit()


@rpc("authority", "reliable")
func _broadcast_weapon(id: int, kind: String) -> void:
	weapons[id] = kind


@rpc("authority", "reliable")
func _broadcast_equipped(item: int, reloaded_in: float) -> void:
	reloaded_at = Net.now() + reloaded_in
	if equipped != item:
		equipped = item
		changed.emit()
