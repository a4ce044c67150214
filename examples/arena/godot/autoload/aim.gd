extends Node
## Aim assist bends the line of fire towards an enemy near it. It has no RPC: its target stays on this machine.

const Fighter := preload("res://world/fighter.gd")
const ASSIST_ANGLE: float = 0.45

var assist: bool = true
## The mouse, in the level.
var pointer: Vector2 = Vector2.ZERO
var assist_target: Fighter = null
var direction: Vector2 = Vector2.RIGHT


func _physics_process(_delta: float) -> void:
	assist_target = null
	var me: Fighter = Movement.fighter(Net.me)
	if me == null:
		return
	var wanted: Vector2 = me.position.direction_to(pointer)
	var best: float = ASSIST_ANGLE if assist else 0.0
	direction = wanted
	for enemy: Fighter in _enemies_in_reach(me):
		var towards: Vector2 = me.position.direction_to(enemy.position)
		if absf(wanted.angle_to(towards)) < best:
			best = absf(wanted.angle_to(towards))
			assist_target = enemy
			direction = towards


## Returns the nearest enemy that the line of fire touches, or null.
func in_line() -> Fighter:
	var me: Fighter = Movement.fighter(Net.me)
	var nearest: Fighter = null
	for enemy: Fighter in _enemies_in_reach(me):
		var offset: Vector2 = enemy.position - me.position
		if offset.dot(direction) >= 0 and absf(offset.cross(direction)) <= Fighter.RADIUS:
			if nearest == null or offset.length() < me.position.distance_to(nearest.position):
				nearest = enemy
	return nearest


## Returns where a line from a fighter ends: at the first wall, or else where it was going.
func clip(from: Fighter, to: Vector2) -> Vector2:
	var ray: PhysicsRayQueryParameters2D = PhysicsRayQueryParameters2D.create(from.position, to)
	return from.get_world_2d().direct_space_state.intersect_ray(ray).get("position", to)


func _enemies_in_reach(me: Fighter) -> Array[Fighter]:
	var enemies: Array[Fighter] = []
	var reach: float = Combat.weapon().get("reach", 0)
	for other: Fighter in get_tree().get_nodes_in_group("fighters"):
		if Lobby.team_of(other.id) != Lobby.team_of(me.id) and Health.alive(other.id):
			if me.position.distance_to(other.position) <= reach and clip(me, other.position) == other.position:
				enemies.append(other)
	return enemies
