extends PanelContainer
## The two teams: the lobby before a match, the scoreboard during it, and the result after it.

const Style := preload("res://ui/style.gd")

var _column: VBoxContainer


func _ready() -> void:
	_column = Style.dress(self, 24, 16)
	var frame: StyleBoxFlat = theme.get_stylebox("panel", "PanelContainer")
	frame.set_border_width_all(2)
	frame.border_color = Style.RAISED.lightened(0.1)
	frame.shadow_color = Color(Style.BACK, 0.8)
	frame.shadow_size = 48
	_column.add_theme_constant_override("separation", 12)
	for changed: Signal in [Lobby.changed, Match.changed, Chat.changed]:
		changed.connect(_rebuild)


func _process(_delta: float) -> void:
	visible = Match.phase != "playing" or Input.is_action_pressed("scores")


func _rebuild() -> void:
	Style.empty(_column)
	var in_lobby: bool = Match.phase == "lobby"
	if Match.phase != "over":
		Style.label(_column, "Lobby" if in_lobby else "Scores", Style.TEXT, 28)
	elif Match.winner == Lobby.NO_TEAM:
		Style.label(_column, "A draw", Style.TEXT, 28)
	else:
		Style.label(_column, "%s wins" % Lobby.TEAM_NAMES[Match.winner], Style.TEAMS[Match.winner], 28)
	var teams: HBoxContainer = Style.row(_column)
	teams.size_flags_vertical = Control.SIZE_EXPAND_FILL
	teams.add_theme_constant_override("separation", 12)
	for team: int in 2:
		_add_team(teams, team, in_lobby)
	if in_lobby:
		var foot: HBoxContainer = Style.row(_column)
		Style.label(foot, "Hold the hill and win fights to score.\nThe match starts when both teams are ready.\nYou need a keyboard and a mouse.", Style.FAINT, 14)
		var am_ready: bool = Lobby.is_ready(Net.me)
		var toggle: Button = Style.button(foot, "Not ready" if am_ready else "Ready", Lobby.set_ready.bind(not am_ready))
		toggle.custom_minimum_size.x = 150
		if not am_ready:
			toggle.add_theme_stylebox_override("normal", Style.box(Style.HEALTH.darkened(0.45)))


func _add_team(parent: Control, team: int, in_lobby: bool) -> void:
	var card: PanelContainer = PanelContainer.new()
	card.size_flags_horizontal = Control.SIZE_EXPAND_FILL
	card.add_theme_stylebox_override("panel", Style.box(Style.PANEL.lerp(Style.TEAMS[team], 0.1), Vector2(12, 10)))
	parent.add_child(card)
	var list: VBoxContainer = Style.column(card)
	var head: HBoxContainer = Style.row(list)
	head.custom_minimum_size.y = 36
	Style.label(head, Lobby.TEAM_NAMES[team], Style.TEAMS[team], 22)
	if in_lobby and Lobby.team_of(Net.me) != team:
		Style.button(head, "Join " + Lobby.TEAM_NAMES[team], Lobby.choose_team.bind(team))
	for id: int in Lobby.members:
		if Lobby.team_of(id) == team:
			_add_member(Style.row(list), id, in_lobby)


func _add_member(line: HBoxContainer, id: int, in_lobby: bool) -> void:
	Style.label(line, Lobby.name_of(id)).custom_minimum_size.x = 80
	var record: Vector2i = Match.records.get(id, Vector2i.ZERO)
	var state: String = "ready" if Lobby.is_ready(id) else "waiting"
	if not in_lobby:
		state = "kills %d, deaths %d" % [record.x, record.y]
	Style.label(line, state, Style.HEALTH if Lobby.is_ready(id) else Style.FAINT, 13).custom_minimum_size.x = 110
	var ignored: bool = id in Chat.ignored
	var words: String = "You" if id == Net.me else "Unmute" if ignored else "Mute"
	Style.button(line, words, Chat.ignore.bind(id, not ignored), id != Net.me).custom_minimum_size.x = 82
