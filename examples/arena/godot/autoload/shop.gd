extends Node
## This player's gold, and the catalogue, which is the answer to a query.

signal changed
signal answered

var gold: int = 0
## The price, damage, mana, stamina, reach and pace ("every") of each kind of item.
var wares: Dictionary[String, Dictionary] = {}


func _ready() -> void:
	Net.joined.connect(browse)


func browse() -> void:
	_client_request_catalogue.rpc_id(1)


func buy(kind: String) -> void:
	_client_request_buy.rpc_id(1, kind)


@rpc("any_peer", "reliable")
func _client_request_catalogue() -> void:
	pass


@rpc("any_peer", "reliable")
func _client_request_buy(_kind: String) -> void:
	pass


@rpc("authority", "reliable")
func _answer_catalogue(catalogue: Array[Dictionary]) -> void:
	for ware: Dictionary in catalogue:
		wares[ware.kind] = ware
	answered.emit()


@rpc("authority", "reliable")
func _broadcast_gold(new_gold: int) -> void:
	gold = new_gold
	changed.emit()
