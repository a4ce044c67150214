extends Control

func broken(
