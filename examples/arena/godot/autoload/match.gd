extends Node
## The phase, the score, the hill and the kills. There is nothing here to request.

signal changed

var phase: String = "lobby"
var winner: int = Lobby.NO_TEAM
var ends_at: float = 0
var score: Array[int] = [0, 0]
var goal: int = 1
var holder: int = Lobby.NO_TEAM
## Kills in x, and deaths in y.
var records: Dictionary[int, Vector2i] = {}


func _ready() -> void:
	Lobby.member_left.connect(func(id: int) -> void: records.erase(id))


@rpc("authority", "reliable")
func _broadcast_match(new_phase: String, new_winner: int, seconds_left: float) -> void:
	phase = new_phase
	winner = new_winner
	ends_at = Net.now() + seconds_left
	changed.emit()


@rpc("authority", "reliable")
func _broadcast_score(new_score: Array[int], new_goal: int, new_holder: int) -> void:
	score = new_score
	goal = new_goal
	holder = new_holder


@rpc("authority", "reliable")
func _broadcast_record(id: int, kills: int, deaths: int) -> void:
	records[id] = Vector2i(kills, deaths)
	changed.emit()
