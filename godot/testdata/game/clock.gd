extends Node

var seconds := 0
var phase := ""
