extends "served.gd"
## Where a client connects next: after a MOVE, and after a loss.

var north = WELCOME.merged({room = "zone/north", grace = 60}, true)


func message(type, body):
	return PackedByteArray([type]) + JSON.stringify(body).to_utf8_buffer()


func move(body):
	room.receive(message(Messages.MOVE, body))
	room.update()


func servers(addresses):
	room.receive(message(Messages.SERVERS, {addresses = addresses}))


## Returns the newest link's address, and the room and the ticket in its HELLO.
func attempt():
	var hello = JSON.parse_string(room.link.sent[0].slice(1).get_string_from_utf8())
	return [room.dialled.back(), hello.get("room"), hello.get("ticket")]


## Fails some links, and returns the attempt after each.
func fail(count):
	var attempts = []
	for _link in count:
		room.link.close()
		room.update()
		pass_time(0.5)
		attempts.append(attempt())
	return attempts


func test_travel_is_an_arrival_and_resuming_is_not():
	room.arrived.connect(func(where): room.calls.append("arrive " + where))
	room.join(north)
	snapshot(1, [[0, 1, 0, 0]])
	fail(1)
	room.receive(message(Messages.WELCOME, north.merged({resumed = true})))
	var left = room.link
	left.inbox.append(message(Messages.MOVE, {room = "zone/south"}))
	room.receive(message(Messages.CLOSE, {reason = "this is behind the MOVE"}))
	room.update()
	same([left.state, PackedByteArray([Messages.BYE]) in left.sent], [left.State.ENDED, false])
	same([room.status, attempt()], [DeemsterRoom.Status.RECONNECTING, [room.address, "zone/south", null]])
	room.receive(message(Messages.WELCOME, north.merged({room = "zone/south"}, true)))
	same(room.calls, ["arrive zone/north", "spawn 1", "remove 1", "arrive zone/south"])


func test_attempts_go_round_and_a_ticket_serves_once():
	room.address = "a:1"
	room.join(north)
	servers(["b:1", "c:1", "b:1"])
	move({address = "d:1", room = "zone/south", ticket = "t"})
	same(attempt(), ["d:1", "zone/south", "t"])
	same(fail(6), ["b", "c", "a", "d", "b", "c"].map(func(host): return [host + ":1", "zone/south", null]))
	servers(["a:1", "e:1"])
	room.receive(message(Messages.WELCOME, north))
	same(fail(4), ["a", "e", "c", "a"].map(func(host): return [host + ":1", "zone/north", null]))


func test_a_silent_attempt_is_shorter_if_there_is_another_address():
	for others in [["b:1"], []]:
		room.join(north)
		servers(others)
		pass_time(4.9)
		same(room.status, DeemsterRoom.Status.CONNECTED)
		fail(1)
		pass_time(1.9 if others else 4.9)
		same(room.link.state, room.link.State.OPEN)
		pass_time(0.2)
		same(room.link.state, room.link.State.ENDED)


func test_each_move_starts_the_grace_afresh():
	room.join(WELCOME)
	for _move in 3:
		move({address = "b:1"})
		fail(4)
	same(room.status, DeemsterRoom.Status.RECONNECTING)
	pass_time(1.1)
	same(room.reason, "the connection to b:1 was lost")


func test_a_client_that_was_never_welcomed_gives_up():
	room.choice = "match"
	room.connect_to_server()
	room.update()
	same(attempt(), [room.address, "match", null])
	move({address = "b:1"})
	fail(1)
	same([room.statuses, room.reason], [["CONNECTING", "CLOSED"], "could not connect to b:1: no server answered"])


func test_a_client_that_keeps_trying_waits_for_its_server_and_says_so():
	var next_try = func():
		var tries = room.dialled.size()
		room.update()
		same(room.dialled.size(), tries, "the tries without a pause")
		pass_time(4.3)
	same(room.status_text, "Not connected")
	room.keep_trying = true
	room.connect_to_server("a:1")
	same(room.status_text, "Connecting…")
	room.link.close()
	room.update()
	same(room.status_text, "Could not connect to a:1: no server answered. Trying again…")
	next_try.call()
	room.receive(message(Messages.CLOSE, {code = "busy", reason = "too many are here"}))
	same(room.status_text, "Too many are here. Trying again…")
	next_try.call()
	room.receive(message(Messages.WELCOME, WELCOME))
	same([room.statuses, room.status_text], [["CONNECTING", "CONNECTED"], ""])

	fail(1)
	pass_time(3.0)
	for _try in 30:
		room.link.close()
		room.update()
		next_try.call()
	same([room.dialled.size(), room.status_text], [34, "The connection to a:1 was lost. Trying again…"])
	room.receive(message(Messages.WELCOME, WELCOME))
	room.receive(message(Messages.CLOSE, {code = "kicked", reason = "out"}))
	same([room.statuses.slice(2), room.status_text], [["RECONNECTING", "CONNECTED", "CLOSED"], "Disconnected: out"])


func test_the_ninth_move_ends_the_session():
	room.connect_to_server()
	for _round in 2:
		room.receive(message(Messages.WELCOME, north))
		for _move in 8:
			move({room = "match"})
		same(room.reason, "")
	move({room = "match"})
	same(room.reason, "the servers sent the client on more than 8 times")


func test_no_server_takes_a_client_out_of_tls_or_to_the_other_transport():
	for pair in [["wss://a", "ws://b"], ["wss://a", "b:1"], ["ws://a", "b:1"], ["a:1", "ws://b"], ["a:1", "wss://b"]]:
		room.address = pair[0]
		room.join(north)
		servers([pair[1]])
		same(fail(1)[0][0], pair[0])
		move({address = pair[1]})
		same(room.reason, "refused to move from %s to %s" % pair)


func test_a_client_takes_its_mark_to_each_server():
	var pin = "#" + "ab".repeat(32)
	for c in [
		["dtls://a:1", "b:1", "dtls://b:1"],
		["dtls://a:1" + pin, "b:1#insecure", "dtls://b:1" + pin],
		["wss://a" + pin, "ws://b", "wss://b" + pin],
		["a:1#insecure", "b:1", "b:1#insecure"],
		["ws://a", "ws://b#insecure", "ws://b"],
	]:
		room.address = c[0]
		room.join(north)
		servers([c[1]])
		same(fail(1)[0][0], c[2])
		room.join(north)
		move({address = c[1]})
		room.update()
		same(attempt()[0], c[2])


func test_which_hosts_are_public():
	var trust = load("res://addons/deemster/net/trust.gd")
	var hosts = JSON.parse_string(FileAccess.get_file_as_string(OS.get_cmdline_user_args()[0].replace("vectors.json", "addresses.json")))
	same(hosts.size(), 4)
	for kind in hosts:
		for host in hosts[kind]:
			var address = "ws://localhost@%s:7500/a#insecure" % ("[%s]" % host if ":" in host else host)
			same([host, trust.is_public(trust.host_of(address)), trust.port_of(address)], [host, kind.begins_with("public"), 7500])


func test_what_is_malformed():
	room.join(north)
	move({address = 7})
	check("malformed move" in room.reason, room.reason)
	room.join(north)
	servers([7])
	check("list of servers" in room.reason, room.reason)
