extends Node
## What only a client has: a camera, the words on the screen, and the keys that send actions. It decides nothing, and only asks.

const CAMERA_OFFSET: Vector3 = Vector3(0, 4.6, 8.5)

@export var world: DeemsterWorld

@onready var camera: Camera3D = $Camera
@onready var status: Label = $Status
@onready var refusal: Label = $Refusal
@onready var connection: Label = $Connection


func _ready() -> void:
	world.spawned.connect(func(node: Node) -> void: DeemsterObject.of(node).event.connect(_on_event))
	$Refusal/Timer.timeout.connect(refusal.hide)


func _process(_delta: float) -> void:
	connection.text = world.room.status_text + ("" if world.room.close_code.is_empty() else "\nEnter connects again")
	connection.visible = world.room.status != DeemsterRoom.Status.CONNECTED
	var me: Player = world.me
	if me == null:
		status.text = "" if connection.visible else "Waiting for a worker"
		return
	status.text = "Simulated by %s. Hits: %d" % [me.worker, me.hits]
	camera.look_at_from_position(me.global_position + CAMERA_OFFSET, me.global_position + Vector3.UP)


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed("ui_accept") and world.room.status == DeemsterRoom.Status.CLOSED:
		world.join()
	elif world.me != null and world.room.status == DeemsterRoom.Status.CONNECTED:
		_play(event, world.me)


func _play(event: InputEvent, me: Player) -> void:
	if event is InputEventMouse:
		me.cursor = event.position
	elif event.is_action_pressed("crouch"):
		_toggle(me, Player.Stance.CROUCHED)
	elif event.is_action_pressed("prone"):
		_toggle(me, Player.Stance.PRONE)
	elif event.is_action_pressed("greet"):
		_act({action = "say", text = "Hello!"})
	elif event.is_action_pressed("seat"):
		if not me.seat.is_empty():
			_act({action = "leave"})
		elif not _act_on_nearest(me, "sit", "truck"):
			_show_refusal("No truck is in reach")
	elif event.is_action_pressed("use") and me.carried() == null:
		if not _act_on_nearest(me, "take", "crate"):
			_show_refusal("No crate is in reach")
	elif event.is_action_pressed("use") and not _act_on_nearest(me, "load", "truck"):
		_act({action = "drop"})


func _toggle(me: Player, stance: Player.Stance) -> void:
	_act({action = "stance", value = Player.Stance.STANDING if me.stance == stance else stance})


## Returns whether anything of the type is in reach.
func _act_on_nearest(me: Player, action: String, type: String) -> bool:
	var near: Array[Node] = world.all(type).filter(me.reaches)
	near.sort_custom(func(a: Node3D, b: Node3D) -> bool: return me.distance_to(a) < me.distance_to(b))
	if not near.is_empty():
		_act({action = action, on = near[0]})
	return not near.is_empty()


## The gateway's refusals come in the answer, and the worker's as an event.
func _act(action: Dictionary) -> void:
	var answer: DeemsterAnswer = await world.act(action)
	if not answer.ok:
		_show_refusal("Not so fast" if answer.code == "rate" else "The gateway says: " + answer.code)


func _on_event(event: String, args: Dictionary) -> void:
	if event == "refused":
		_show_refusal(args.why)


func _show_refusal(why: String) -> void:
	refusal.text = why
	refusal.show()
	$Refusal/Timer.start()
