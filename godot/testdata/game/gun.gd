extends Node2D

var heat := 0.0
var jammed := false
