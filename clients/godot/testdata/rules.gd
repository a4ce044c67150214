extends "served.gd"
## What the protocol asks of a client.


func test_a_move_after_a_rest_starts_at_the_last_step():
	join_delayed()
	snapshot(1001, [[0, 1, 0, 0]])
	snapshot(1005)
	snapshot(1007, [[0, 10]], {age = 2})
	near(room.entity(1).shown.x, 0.0)
	pass_time(0.05)
	near(room.entity(1).shown.x, 2.5)
	pass_time(1.0)
	near(room.entity(1).shown.x, 10.0, "x past the last key")


func test_a_thinned_move_is_spread_over_its_gap():
	join_delayed()
	snapshot(1001, [[0, 1, 0, 0]])
	snapshot(1004)
	snapshot(1005, [[0, 8]], {age = 4, thinned = true})
	snapshot(1006)
	near(room.entity(1).shown.x, 0.0)
	snapshot(1007)
	near(room.entity(1).shown.x, 2.0)


func test_samples_are_exact_far_out():
	room.join(WELCOME)
	var far = (1 << 36) + 1
	snapshot(1, [[0, 1, 0, far], [1, 2, 0, far]], {slope = -(1 << 17) - 0.75})
	for step in range(2, 90):
		# The long miss is read bit by bit, and the short one from a table.
		snapshot(step, [[0, 1], [1, 1000]], {age = 1})
	var want = far - (1 << 17) - 1
	same([room.entity(1).state.x, room.entity(2).state.x], [float(want + 88), float(want + 88000)])


func test_a_snapshot_that_follows_a_missed_one_is_dropped():
	room.join(WELCOME)
	snapshot(1, [[0, 1, 0, 0]])
	snapshot(2, [[0, 5]], {flags = 4})
	snapshot(4, [[0, 5]], {flags = 4})
	same([room.entity(1).state.x, last_frame().step], [5.0, 2])


func test_a_coasting_entity_is_interpolated_and_told_of_only_when_it_differs():
	join_delayed(WELCOME)
	snapshot(1001, [[0, 1, 0, 0]], {slope = 0.5})
	for step in range(1002, 1006):
		snapshot(step)
	pass_time(0.05)
	near(room.entity(1).shown.x, 1.5)
	pass_time(0.05)
	var dot = room.entity(1)
	show(1006, [], {removed = 0})
	same(room.calls, ["spawn 1", "change 1 x", "change 1 x", "remove 1"])
	same([dot.exists, dot.state.x], [false, 2.0], "one that is being removed")


func test_the_oldest_baseline_is_kept():
	room.join(WELCOME)
	for step in range(1, 100):
		snapshot(step, [[0, 1, 0, step]])
	snapshot(100, [[0, 0]], {age = 31})
	same(room.entity(1).state.x, 69.0)


func test_frames_acknowledge_what_was_applied():
	room.join(WELCOME)
	for step in [1, 2, 4, 33]:
		snapshot(step)
	same([last_frame().step, last_frame().earlier], [33, 0xD0000000])


func test_prediction():
	room.predict("Push", func(state, held, delta): state.x += held.speed * delta)
	room.join(WELCOME)
	snapshot(1, [[0, 1, 2, 0]])
	var dot = room.mine("Dot")
	pass_time(0.05)
	room.input("Push", {speed = 10.1})
	near(dot.shown.x, 0.5, "x in the frame of the press, with the speed as the server will round it")
	pass_time(0.2)
	near(dot.shown.x, 2.5)

	snapshot(4, [[0, 1, 2, 1]], {input = 1})
	same(room.corrections, [])
	snapshot(5, [[0, 1, 2, 9]], {input = 2})
	same(room.corrections, [7.0])
	room.input("Push", null)
	var ahead = 9.0 + room._session.inputs.pending.size()
	check(dot.shown.x < ahead - 0.1, "the correction was not hidden")
	pass_time(1.0)
	near(dot.shown.x, ahead)


func test_the_pace_of_inputs():
	room.input("Push", {})
	room.join(WELCOME)
	pass_time(3.0)
	same(last_frame().inputs, 2, "the inputs after a stall")
	for step in range(31, 131):
		snapshot(step, [], {flags = 2})
	same([last_frame().inputs, last_frame().first], [12, 81], "the inputs at nine tenths of the pace")
	for step in range(131, 141):
		snapshot(step, [], {flags = 1, input = 90})
	same([last_frame().inputs, last_frame().first], [2, 91], "the inputs in a pause")


func test_a_request_names_the_input_and_the_report_before_it():
	room.join(WELCOME.merged({tables = [{name = "Dot", fields = [{name = "x", type = FLOAT, write = "owner"}]}]}, true))
	snapshot(1, [[0, 1, 2, 0]])
	room.ask("Say")
	room.input("Push", {})
	room.entity(1).report("x", 1)
	room.ask("Say")
	pass_time(0.15)
	room.ask("Say")
	snapshot(4, [[0, 1, 2, 1]], {frame = 2})
	room.ask("Say")
	var stamps = room.link.sent.filter(func(message): return message[0] == 3).map(func(message):
		var from = Reader.new(message, 3)
		return [from.u(), from.u(), from.u()].slice(1))
	same(stamps, [[0, 0], [0, 2], [1, 2], [3, 0]])


func test_a_request_beyond_those_that_are_pending_fails_at_once():
	room.join(WELCOME)
	var answers = []
	var ask = func(): answers.append((await room.ask("Say")).code)
	for number in 4097:
		ask.call()
	same(answers, [DeemsterAnswer.RATE])
	snapshot(1, [], {request = 1})
	ask.call()
	same(answers, [DeemsterAnswer.RATE, ""])
	room.close()


func test_it_gives_up_after_the_grace():
	room.join(WELCOME)
	var answers = []
	var ask = func(): answers.append((await room.ask("Say")).code)
	ask.call()
	pass_time(5.1)
	pass_time(2.9)
	same([room.status, room.peer], [DeemsterRoom.Status.RECONNECTING, 2])
	check('"resume":"t"' in room.link.sent[0].slice(1).get_string_from_utf8(), "the hello has no token")
	pass_time(0.2)
	same([room.status, room.peer, answers], [DeemsterRoom.Status.CLOSED, -1, [DeemsterAnswer.CLOSED]])
	check("lost" in room.reason, room.reason)


func test_a_wait_outlasts_the_grace_but_silence_does_not():
	room.credential = "old"
	room.join(WELCOME)
	check('"credential":"old"' in room.link.sent[0].slice(1).get_string_from_utf8(), "the hello has no credential")
	room.credential = "new"
	pass_time(5.1)
	for second in 10:
		pass_time(1.0)
		room.receive(PackedByteArray([Messages.WAIT]))
	same([room.status, room.link.sent.size()], [DeemsterRoom.Status.RECONNECTING, 1])
	same(JSON.parse_string(room.link.sent[0].slice(1).get_string_from_utf8()), {"version": 2.0, "resume": "t", "credential": "new"})
	pass_time(5.1)
	room.update()
	same(room.status, DeemsterRoom.Status.CLOSED)


func test_a_deferred_request_is_judged_but_not_settled():
	room.join(WELCOME)
	var answers = []
	var ask = func(number): answers.append([number, (await room.ask("Say")).code])
	for number in [1, 2, 3, 4]:
		ask.call(number)
	snapshot(1, [], {request = 4, deferrals = [[1, false], [2, false], [4, false], [2, true]]})
	same(answers, [[2, ""], [3, ""]])
	same(room._session.requests.repeats(), [], "what frames repeat")
	pass_time(5.1)
	room.update()
	room.receive(PackedByteArray([1]) + JSON.stringify(WELCOME.merged({resumed = true})).to_utf8_buffer())
	same(room.link.sent.filter(func(message): return message[0] == Messages.REQUEST), [], "what is sent again")
	snapshot(60, [], {request = 4, deferrals = [[4, true]]})
	room.close()
	same([answers.slice(2), room.events], [[[4, ""], [1, DeemsterAnswer.CLOSED]], []])


func test_an_input_stays_held_in_a_new_session():
	room.join(WELCOME)
	room.input("Push", {speed = 1})
	pass_time(5.1)
	room.update()
	room.receive(PackedByteArray([1]) + JSON.stringify(WELCOME.merged({peer = 3}, true)).to_utf8_buffer())
	pass_time(0.15)
	same([room.peer, last_frame()], [3, {frame = 1, step = 0, earlier = 0, inputs = 1, first = 1}])


func test_a_later_welcome_adds_tables_and_resets_nothing():
	var fields = [{name = "$id", type = {kind = "string"}}, {name = "my prop", type = FLOAT, step = 1, smooth = true}]
	var later = WELCOME.merged({resumed = true}).duplicate(true)
	var grow = func(type):
		later.tables.append({name = "any", object = type, fields = fields})
		room.receive(PackedByteArray([1]) + JSON.stringify(later).to_utf8_buffer())
	room.join(WELCOME)
	snapshot(1, [[0, 1, 0, 4]])
	room.ask("Say")
	var statuses = []
	room.status_changed.connect(statuses.append)
	grow.call("crate")
	snapshot(2, [[1, 2, 0, 5]], {table = 1, object = "a"})
	same([room.entity(1).object_type, room.entity(2).object_type, statuses], ["", "crate", []])
	same([room.entity(2).state["$id"], room.entity(2).shown["my prop"]], ["a", 5.0])
	same(room.link.sent.filter(func(message): return message[0] == Messages.REQUEST).size(), 1, "the requests sent")

	pass_time(5.1)
	room.update()
	grow.call("tree")
	show(60, [[2, 3, 0, 6]], {table = 2, object = "b"})
	same([room.entity(3).object_type, room.calls], ["tree", ["spawn 1", "spawn 2", "spawn 3"]])
	room.receive(PackedByteArray([1]) + JSON.stringify(WELCOME.merged({resumed = true})).to_utf8_buffer())
	check("fewer tables" in room.reason, room.reason)


func test_a_room_with_an_init_of_its_own_still_runs_first():
	root.add_child(room)
	same([room.process_mode, room.process_priority < 0], [Node.PROCESS_MODE_ALWAYS, true])


func test_what_it_cannot_join():
	room.join(WELCOME.merged({version = 7}, true))
	check("version 7" in room.reason and "version 2" in room.reason, room.reason)
	var huge = {kind = "array", length = 100000, item = {kind = "array", length = 100000, item = FLOAT}}
	room.join(WELCOME.merged({events = [{name = "Big", fields = [{name = "a", type = huge}]}]}, true))
	check("too large" in room.reason, room.reason)
	room.connect_to_server()
	pass_time(1.0)
	pass_time(5.1)
	check("no server answered" in room.reason, room.reason)

	var real = DeemsterRoom.new()
	real.connect_to_server("no port")
	real.update()
	check('"host:port"' in real.reason, real.reason)
	real.free()


func test_it_ignores_what_it_does_not_know():
	room.join(WELCOME.merged({motto = "new"}))
	room.receive(PackedByteArray([99, 1, 2]))
	room.receive(PackedByteArray())
	snapshot(1, [[0, 1, 0, 5]], {flags = 64})
	same([room.reason, room.calls], ["", ["spawn 1"]])


func test_a_callback_may_close_the_room_or_connect_again():
	for action in [room.close, room.connect_to_server]:
		room.join(WELCOME)
		room.calls.clear()
		room.spawned.connect(action.unbind(1), CONNECT_ONE_SHOT)
		snapshot(1, [[0, 1, 0, 0], [1, 2, 0, 0]])
		same(room.calls, ["spawn 1", "remove 1"])
	same(room.status, DeemsterRoom.Status.CONNECTING)


func test_text_that_godot_cannot_hold_is_not_malformed():
	var texts = {"03610062": "a\uFFFDb", "04efbbbf61": "\uFEFFa"}
	for hex in texts:
		var from = Reader.new(hex.hex_decode())
		same([Decoder.value(from, field_type({type = {kind = "string"}})), from.error], [texts[hex], ""])


func test_a_variant_is_never_an_object():
	for bytes in [var_to_bytes(self), var_to_bytes_with_objects(RefCounted.new())]:
		var from = Reader.new(Messages.entry([], bytes))
		same(Decoder.value(from, field_type({type = {kind = "variant"}})), null)
		check(from.error != "", "an object was accepted")
