## Wraps a client's peer, and keeps every call, spawn and despawn that arrives, whether or not a script acts on it.
## It leaves out the notices of this client's own refusals.
extends MultiplayerPeerExtension

const PATH_COMMANDS = [1, 2]
const SYNC = 6
const SYSTEM = 7
const RELAY = 3
const RELAY_HEADER = 6

var inner: MultiplayerPeer
var heard: Array[String] = []


func _init(peer):
	inner = peer
	inner.peer_connected.connect(peer_connected.emit)
	inner.peer_disconnected.connect(peer_disconnected.emit)
	Net.refused.connect(func(_request, _code): heard.pop_back())


## Asks a query as a barrier, and then takes the messages that came before its answer.
func look():
	Shop.browse()
	await Shop.answered
	var before = heard.slice(0, -1)
	heard.clear()
	var screen = {"chat": Net.get_node("/root/Main/Ui/ChatBox").lines.get_parsed_text()}
	for fighter in Net.get_tree().get_nodes_in_group("fighters"):
		screen[fighter.name] = [fighter.position, fighter.velocity]
	for autoload in [Net, Lobby, Match, Health, Energy, Abilities, Inventory, Shop, Pickups, Trade, Chat]:
		for property in autoload.get_script().get_script_property_list():
			screen["%s.%s" % [autoload.name, property.name]] = autoload.get(property.name)
	return {"heard": before, "screen": screen}


func _get_packet_script():
	var packet = inner.get_packet()
	var command = packet[0] & 7
	if command == SYSTEM and packet[1] == RELAY:
		command = packet[RELAY_HEADER] & 7
	if command != SYNC and command not in PATH_COMMANDS:
		heard.append(packet.hex_encode())
	return packet


func _put_packet_script(packet): return inner.put_packet(packet)
func _get_available_packet_count(): return inner.get_available_packet_count()
func _get_max_packet_size(): return 1 << 24
func _get_packet_channel(): return inner.get_packet_channel()
func _get_packet_mode(): return inner.get_packet_mode()
func _get_packet_peer(): return inner.get_packet_peer()
func _set_transfer_channel(channel): inner.transfer_channel = channel
func _get_transfer_channel(): return inner.transfer_channel
func _set_transfer_mode(mode): inner.transfer_mode = mode
func _get_transfer_mode(): return inner.transfer_mode
func _set_target_peer(id): inner.set_target_peer(id)
func _is_server(): return false
func _is_server_relay_supported(): return true
func _poll(): inner.poll()
func _close(): inner.close()
func _disconnect_peer(id, force): inner.disconnect_peer(id, force)
func _get_unique_id(): return inner.get_unique_id()
func _get_connection_status(): return inner.get_connection_status()
