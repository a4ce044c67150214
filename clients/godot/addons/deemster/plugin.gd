@tool
extends EditorPlugin
## Lists the add-on in the project settings. Its classes work whether or not it is enabled.
