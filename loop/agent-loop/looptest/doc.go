// Package looptest tests a loop against a transcript, with no model, tool or I/O.
//
// A transcript has one step on each line: what the loop asks, then "->" and what
// the host answers. The last line is the loop's exit.
//
//	model -> call=test
//	invoke test parallel -> red
//	model -> text
//	claim -> rejected=check_failed
//	notify unfinished check_failed
//	model -> text
//	claim
//	exit completed
//
// The steps, and what their answers may hold:
//
//	drain                                    messages=N
//	measure                                  window=N used=N turns=N
//	compact keep=N [route=N]                 window=N used=N turns=N
//	prompt [no_tools]
//	model [route=N]                          text truncated call=NAME...
//	invoke NAME... [parallel] [deny_asks]    one word for each call's result
//	notify KIND [EVIDENCE]
//	claim                                    rejected=KIND
//	checkpoint
//	open TOOL
//	delegate [AGENT]
//	exit KIND [FAILURE]
//
// Any step can be answered with fail=KIND, or with a signal: parked, cancelled,
// suspended or halted. A failure's evidence is named after its kind. Window and
// used stay as they were last given, and turns counts down with each model call.
// A result spelled failed, refused or unknown has that status.
//
// A plain drain, measure, prompt or checkpoint that has no answer may be left
// out. Blank lines, and lines that start with "#", are ignored.
package looptest
