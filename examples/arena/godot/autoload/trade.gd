extends Node
## The offers that this player has made or been made.

signal changed

var offers: Dictionary[int, Dictionary] = {}


func _ready() -> void:
	Net.left.connect(func() -> void:
		offers.clear()
		changed.emit())


func propose(buyer: int, item: int, price: int) -> void:
	_client_request_propose.rpc_id(1, buyer, item, price)


func accept(offer: int) -> void:
	_client_request_accept.rpc_id(1, offer)


func decline(offer: int) -> void:
	_client_request_decline.rpc_id(1, offer)


@rpc("any_peer", "reliable")
func _client_request_propose(_buyer: int, _item: int, _price: int) -> void:
	pass


@rpc("any_peer", "reliable")
func _client_request_accept(_offer: int) -> void:
	pass


@rpc("any_peer", "reliable")
func _client_request_decline(_offer: int) -> void:
	pass


@rpc("authority", "reliable")
func _broadcast_offer(offer: int, seller: int, buyer: int, kind: String, price: int) -> void:
	offers[offer] = {"seller": seller, "buyer": buyer, "kind": kind, "price": price}
	changed.emit()


@rpc("authority", "reliable")
func _broadcast_offer_gone(offer: int) -> void:
	offers.erase(offer)
	changed.emit()
