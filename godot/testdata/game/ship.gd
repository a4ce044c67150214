extends "res://thing.gd"

var cargo: Array[int] = []
var prices: Dictionary[String, int] = {}
var trail := PackedVector2Array()
var flag: Variant
