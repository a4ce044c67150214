class_name Actions
extends Node
## Turns keys and clicks into requests. The server judges each; nothing here changes the world.

signal refused(code: String)

const PAGES: Array[String] = ["WEATHER\ndust, then more dust", "ORE\nseam east of the depot", "GRAVITY\nends 25 m east"]

@export var room: DeemsterRoom
@export var planet: Planet
@export var movement: Movement

var _has_mouse: bool = false
## Whether the last click took the mouse. The second half of a double click must not then mine.
var _click_took_mouse: bool = false


func _ready() -> void:
	_take_mouse(true)


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed("ui_cancel"):
		_take_mouse(false)
	elif event is InputEventMouseButton and event.is_pressed() and _takes_mouse(event):
		_take_mouse(true)
	elif event is InputEventMouseMotion and _has_mouse:
		movement.turn(event.screen_relative)
	elif planet.me() != null and (room.status == DeemsterRoom.Status.CONNECTED or event.is_released()):
		_act(event, planet.me().entity.state)


func ask(request: StringName, value: Dictionary = {}) -> void:
	var answer: DeemsterAnswer = await room.ask(request, value)
	if not answer.ok:
		refused.emit(answer.code)


func _act(event: InputEvent, me: Dictionary) -> void:
	if event.is_action_pressed("use"):
		ask("Use")
	elif event.is_action_pressed("crouch"):
		_toggle_stance(me, Movement.Stance.CROUCHED)
	elif event.is_action_pressed("prone"):
		_toggle_stance(me, Movement.Stance.PRONE)
	elif event.is_action_pressed("flashlight"):
		ask("Light", {on = not me.flashlight})
	elif event.is_action_pressed("tool"):
		ask("Equip", {on = me.equipped.is_empty()})
	elif event.is_action_pressed("mine"):
		ask("Mine", {on = true})
	elif event.is_action_released("mine") and not me.equipped.is_empty():
		ask("Mine", {on = false})
	elif event.is_action_pressed("door"):
		ask("SwingDoor", {truck = planet.nearest("trucks")})
	elif event.is_action_pressed("seat") and me.seat != 0:
		ask("Stand")
	elif event.is_action_pressed("seat"):
		ask("Sit", {seat = planet.nearest("free_seats")})
	elif event.is_action_pressed("screen"):
		var page: int = PAGES.find(me.screen_state) + 1
		ask("UseScreen", {screen = planet.nearest("screens"), state = PAGES[page]} if page < PAGES.size() else {})
	elif event.is_action_pressed("send"):
		ask("Send", {npc = planet.nearest("npcs"), target = planet.me().ground_in_sight()})
	elif event.is_action_pressed("set_home"):
		ask("SetHome")
	elif event.is_action_pressed("go_home"):
		ask("GoHome")
	for index: int in Figure.EMOTES.size():
		if event.is_action_pressed("emote_%d" % index):
			ask("Emote", {index = index})


func _toggle_stance(me: Dictionary, stance: Movement.Stance) -> void:
	ask("SetStance", {stance = Movement.Stance.STANDING if me.stance == stance else stance})


func _takes_mouse(click: InputEventMouseButton) -> bool:
	_click_took_mouse = not _has_mouse or (click.double_click and _click_took_mouse)
	return _click_took_mouse


func _take_mouse(take: bool) -> void:
	_has_mouse = take
	Input.mouse_mode = Input.MOUSE_MODE_CAPTURED if take else Input.MOUSE_MODE_VISIBLE
