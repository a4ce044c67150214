extends CanvasLayer
## Words for the server's prompts and refusals, the state of the connection, and what is said nearby.

const _PROMPTS: Dictionary[String, String] = {
	"carry": "[E] Carry",
	"drop": "[E] Drop",
	"take_tool": "[E] Take the mining tool",
	"tool_owned": "You already own a mining tool",
	"put_down": "[E] Put the tool down",
	"dispense": "[E] Dispense a mining tool",
}
const _REFUSALS: Dictionary[String, String] = {
	"no_tool": "You have no mining tool. Get one from the dispenser marked TOOLS, on the back wall.",
	"tool_owned": "You already own a mining tool.",
	"unequipped": "Take the tool out first, with Q.",
	"dispensed": "A tool is lying in front of the dispenser.",
	"headroom": "There is no room to get up.",
	"door_shut": "The door is shut.",
	"occupied": "That seat is taken.",
	"seated": "Not from a seat.",
	"stance": "Stand up first.",
	"carried": "Somebody is carrying that.",
	"nothing": "There is nothing in reach.",
	"range": "That is too far away.",
	"sight": "Something is in the way.",
	"full": "The world has as many of those as it can hold.",
	"name": "That name will not do.",
	"gone": "That is no longer there.",
	"rate": "Not so fast.",
	"closed": "The connection ended before the server answered.",
}
const _SECONDS_SHOWN: float = 5.0

@export var room: DeemsterRoom
@export var planet: Planet
@export var actions: Actions

var _fades: Dictionary[Label, Tween] = {}


func _ready() -> void:
	actions.refused.connect(_on_refused)
	room.event_received.connect(_on_event.unbind(1))


func _process(_delta: float) -> void:
	var me: Player = planet.me()
	$Connection.text = room.status_text + ("" if room.close_code.is_empty() else "\n[Enter] Connect again")
	$Connection.visible = room.status != DeemsterRoom.Status.CONNECTED
	$Status.text = "" if me == null else _status(me)
	$Prompt.text = "" if me == null else _PROMPTS.get(me.entity.state.prompt, _hint(me))


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed("help"):
		$Keys.visible = not $Keys.visible


func _status(me: Player) -> String:
	var words: PackedStringArray = [me.nickname]
	if me.entity.state.has_tool:
		words.append("mining tool")
	if me.floating:
		words.append("no gravity")
	return "  ·  ".join(words)


## Names the other keys that are worth trying here. Unlike a prompt, it is a guess.
func _hint(me: Player) -> String:
	if me.seat != 0:
		return "[V] Get out"
	if planet.nearest("free_seats", 2.5) != null:
		return "[G] Door   [V] Sit"
	if planet.nearest("screens", 2.5) != null:
		return "[R] Next page"
	return "[T] Send to where you look" if planet.nearest("npcs", 3.0) != null else ""


func _on_refused(code: String) -> void:
	_flash($Notice, _REFUSALS.get(code, "Refused: %s." % code))


func _on_event(event: StringName, value: Dictionary) -> void:
	var player: Player = planet.player(value.get("player", 0))
	if player != null and event == &"Said":
		_flash($Talk, "%s: %s" % [player.nickname, value.line])
	elif player != null and event == &"Emoted":
		_flash($Talk, "%s %s" % [player.nickname, Figure.EMOTES[value.index]])


func _flash(label: Label, text: String) -> void:
	if _fades.has(label):
		_fades[label].kill()
	label.text = text
	label.modulate.a = 1.0
	_fades[label] = create_tween()
	_fades[label].tween_property(label, "modulate:a", 0.0, 0.5).set_delay(_SECONDS_SHOWN)
