extends Node2D

const SPEED: float = 6.0
const ISLAND: Vector2 = Vector2(22, 11)
const HELP: String = "Dig up the chest: your ring fills near it. You need a keyboard: WASD walks, and Space or a click digs."
const REFUSALS: Dictionary[String, String] = {
	"range": "The server says: too far away",
	"cooldown": "The server says: not so fast",
}

## Each profile is a guest with a save of its own, so one machine can hold several players.
var profile: int = 1

## "deemster gen" writes GameRoom, in game_room.gd, from the Go types.
@onready var room: GameRoom = $Room
@onready var message: Label = $Message
@onready var message_timer: Timer = $Message/Timer


func _ready() -> void:
	room.predict_move(_walk)
	room.on_dug.connect(_on_dug)
	room.status_changed.connect(_on_status_changed.unbind(1))
	_connect()


func _connect() -> void:
	room.credential = DeemsterRoom.guest_key(str(profile))
	var arguments: PackedStringArray = OS.get_cmdline_user_args() # godot --path . -- HOST:PORT
	room.connect_to_server(room.address if arguments.is_empty() else arguments[0])


func _on_status_changed() -> void:
	if room.close_code == DeemsterClose.REPLACED: # a new window has this guest
		profile += 1
		_connect.call_deferred()


func _process(_delta: float) -> void:
	room.input_move(Input.get_vector("left", "right", "up", "down"))
	var hunters: Array[GameRoom.HunterEntity] = room.all_hunter()
	hunters.sort_custom(func(a: GameRoom.HunterEntity, b: GameRoom.HunterEntity) -> bool: return a.state.score > b.state.score)
	var scores: PackedStringArray = []
	for hunter: GameRoom.HunterEntity in hunters.slice(0, 5):
		scores.append("%s: %d" % [Hunter.name_of(hunter.entity), hunter.state.score])
	$Scores.text = "        ".join(scores)
	if room.status != DeemsterRoom.Status.CONNECTED:
		message.text = room.status_text
	elif message_timer.is_stopped():
		message.text = HELP


func _unhandled_input(event: InputEvent) -> void:
	var me: GameRoom.HunterEntity = room.my_hunter()
	if me == null or room.status != DeemsterRoom.Status.CONNECTED:
		return
	if event.is_action_pressed("dig"):
		_dig(me.shown.pos)
	elif event is InputEventMouseButton and event.pressed and event.button_index == MOUSE_BUTTON_LEFT and not event.double_click:
		_dig($Island.make_input_local(event).position / Hunter.PIXELS)


## The same as walk in game.go. If the two differ, the server wins.
func _walk(me: GameRoom.HunterRow, move: GameRoom.MoveInput, delta: float) -> void:
	me.pos = (me.pos + move.dir.limit_length(1.0) * SPEED * delta).clamp(Vector2.ZERO, ISLAND)


func _dig(at: Vector2) -> void:
	var answer: DeemsterAnswer = await room.ask_dig(at)
	if not answer.ok:
		_say(REFUSALS.get(answer.code, "Not done: " + answer.code))


func _on_dug(dug: GameRoom.DugEvent) -> void:
	var hole: Hole = Hole.new()
	hole.position = dug.at * Hunter.PIXELS
	hole.found = dug.found
	$Island/Holes.add_child(hole)
	if dug.found:
		_say("You found it! Another is buried…" if dug.by == room.peer else "Player %d found it!" % dug.by)


func _say(text: String) -> void:
	message.text = text
	message_timer.start()
