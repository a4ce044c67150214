extends "res://thing.gd"

var data: Variant
var shine := 0
