// Package doctest has only tests. They check the code and the links of every Markdown page outside testdata, and that
// every exported name of the public packages has a comment.
//
// # Blocks
//
// Each block names its language, and one that is not in this list fails. No block is run.
//
//	go         type-checked against the real packages
//	js         checked by tsc, strictly, against the browser client; "./game.js" has the types of a new game
//	gdscript   compiled by Godot beside the add-on, with untyped declarations and unknown members as errors
//	csharp     compiled against the client and the types of a new game: any public structs, and then statements
//	sh, json   only parsed
//	text, ini  not checked
//
// So nothing checks a struct tag, a name in a string, or a member of an untyped value such as a row in a client.
//
// # Hidden blocks
//
// What a fragment takes for granted goes before it, in an HTML comment that starts with the language:
//
//	<!-- go
//	var game *deemster.Game
//	type Door struct{ Open bool }
//	-->
//
// A page's Go blocks, hidden or not, make one program. A block of declarations alone is at the top level, where the
// whole page sees it. Any other block is statements in a function that returns an error: it also sees the statements
// before it, may declare their names again, and may leave variables unused. The public packages and those in the list
// standard need no import. A block with a package clause stands apart, and is checked exactly as it is.
//
// A block of JavaScript, GDScript or C# is a file of its own, which begins with the hidden block just before it.
//
// # Links
//
// A relative link must lead to a file, and its anchor to a heading as GitHub names it. Other sites are not fetched.
package doctest
