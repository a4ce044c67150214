extends "res://thing.gd"

var hp := 0
