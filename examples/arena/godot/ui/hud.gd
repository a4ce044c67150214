extends Node2D
## The score above the level, and this player's bars, cooldowns and last refusal below it.

const Style := preload("res://ui/style.gd")
const MIDDLE: float = 496
const KEYS: String = "WASD move   ·   Click attack   ·   Right click heavy attack   ·   R dart   ·   E take   ·   1 2 3 emote   ·   Tab scores   ·   Enter chat"
## Words for the server's codes.
const REFUSALS: Dictionary[String, String] = {
	"cooldown": "Not ready yet",
	"dead": "One of you is down",
	"full": "Your bag is full",
	"gone": "That is gone",
	"missed": "Missed",
	"muted": "You are muted",
	"phase": "Not at this point of the match",
	"range": "Too far away",
	"rate": "Not so fast",
	"resource": "Not enough stamina or mana",
	"sight": "A wall is in the way",
	"target": "Not that player",
	"unequipped": "That weapon is not in your hand",
}
const SECONDS_SHOWN: float = 2.5

var refusal: String = ""

var _shown_until: float = 0


func _ready() -> void:
	Net.refused.connect(_on_refused)


func _process(_delta: float) -> void:
	queue_redraw()


func _draw() -> void:
	_draw_score()
	_draw_meter(16, "Health", Health.points.get(Net.me, 0), Health.FULL, Style.HEALTH)
	_draw_meter(186, "Stamina", Energy.stamina, Energy.FULL, Style.GOLD)
	_draw_meter(356, "Mana", Energy.mana, Energy.FULL, Style.MANA)
	_draw_cooldown(540, Inventory.weapons.get(Net.me, "").capitalize(), Inventory.reloaded_at)
	_draw_cooldown(651, "Dash (Space)", Abilities.dash_at)
	_draw_cooldown(762, "Heal (Q)", Abilities.heal_at)
	_draw_slot(873, "Aim assist (F)", "on" if Aim.assist else "off", Aim.assist)
	Style.text(self, Vector2(MIDDLE, 704), KEYS, 13, Style.FAINT)
	if Match.phase == "playing" and not Health.alive(Net.me):
		draw_rect(Rect2(16, 64, 960, 560), Color(Style.BACK, 0.55))
		Style.text(self, Vector2(MIDDLE, 356), "Back in %d" % ceili(Net.until(Health.respawn_at)), 40)
	if Net.until(_shown_until) > 0:
		draw_style_box(Style.box(Style.RAISED), Rect2(MIDDLE - 170, 572, 340, 36))
		Style.text(self, Vector2(MIDDLE, 596), refusal, 18, Style.GOLD)


func _on_refused(request: String, code: String) -> void:
	var lacks_gold: bool = code == "resource" and request in ["Buy", "Accept"]
	refusal = "Not enough gold" if lacks_gold else REFUSALS.get(code, "Refused: " + code)
	_shown_until = Net.now() + SECONDS_SHOWN


func _draw_score() -> void:
	var left: int = ceili(Net.until(Match.ends_at))
	var clock: String = "%d:%02d" % [floori(left / 60.0), left % 60] if Match.phase == "playing" else "ARENA"
	Style.text(self, Vector2(MIDDLE, 34), clock, 24)
	Style.text(self, Vector2(MIDDLE, 52), "first to %d" % Match.goal, 12, Style.FAINT)
	for team: int in 2:
		var side: float = team * 2 - 1
		Style.text(self, Vector2(MIDDLE + side * 96, 44), str(Match.score[team]), 30, Style.TEAMS[team])
		draw_set_transform(Vector2(MIDDLE, 0), 0, Vector2(side, 1))
		Style.bar(self, Rect2(140, 28, 340, 10), float(Match.score[team]) / Match.goal, Style.TEAMS[team])
		draw_set_transform(Vector2.ZERO)


func _draw_meter(x: float, title: String, value: int, full: float, color: Color) -> void:
	draw_string(ThemeDB.fallback_font, Vector2(x, 653), title, HORIZONTAL_ALIGNMENT_LEFT, 154, 14, Style.FAINT)
	draw_string(ThemeDB.fallback_font, Vector2(x, 653), str(value), HORIZONTAL_ALIGNMENT_RIGHT, 154, 16, Style.TEXT)
	Style.bar(self, Rect2(x, 662, 154, 12), value / full, color)


func _draw_cooldown(x: float, title: String, ready_at: float) -> void:
	var left: float = Net.until(ready_at)
	_draw_slot(x, title if title else "No weapon", "%.1f s" % left if left > 0 else "ready", left == 0)


func _draw_slot(x: float, title: String, state: String, lit: bool) -> void:
	draw_style_box(Style.box(Style.RAISED if lit else Style.PANEL), Rect2(x, 636, 103, 44))
	Style.text(self, Vector2(x + 51, 655), title, 13)
	Style.text(self, Vector2(x + 51, 672), state, 12, Style.HEALTH if lit else Style.FAINT)
