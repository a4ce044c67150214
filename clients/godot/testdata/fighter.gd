extends Node2D

var entity: DeemsterEntity
var hp: int
var yaw: float
var title: String
var bag: Array[int]
var at_ready
var hp_in_callback


func _ready():
	at_ready = [entity.id, hp, position, bag.duplicate()]
	entity.changed.connect(func(field, _value, _old): if field == "hp": hp_in_callback = hp)
